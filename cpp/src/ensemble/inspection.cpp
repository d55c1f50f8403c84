#include "ensemble/inspection.hpp"

#include <Eigen/Core>
#include <algorithm>

#include "ensemble/member_batch.hpp"
#include "ensemble/output_sum.hpp"
#include "ensemble/projection/lane_buffer.hpp"
#include "ensemble/projection/layout.hpp"
#include "support/votes.hpp"

namespace rpensemble::detail {
namespace {

/// Whether the sampler's rows are orthonormal, even if the base had no need of it.
bool shown_orthonormal(const MemberSpec& spec) {
  return find_sampler(spec.projection).shape(spec.base.d, spec.n_active).orthonormal;
}

/// features x d in lanes, or support x d if there is a support.
float* coefficients_by_feature(const Shape& shape, const FeatureSpace& space, const Draws& draws,
                               CoefficientDrawer& drawer, Buffer<float>& buffer, Job& job) {
  const Index width = shape.d * lanes();
  const Index leading = leading_rows(shape, space);
  const Index remainder = remainder_rows(shape, space);
  float* all =
      lane_room(buffer, leading + remainder + (remainder > 0 ? space.n_features() : 0), shape.d);
  if (!shape.mixes) {
    std::fill_n(all, leading * width, 0.0F);
    for (Index i = 0; i < shape.d; ++i) std::fill_n(all + i * (width + lanes()), lanes(), 1.0F);
    return all;
  }
  drawer.all(shape, space, draws, drawer.remainder_map(shape, space, draws, job), {}, shape.d, all);
  if (remainder == 0) return all;
  float* by_feature = all + (leading + remainder) * width;
  space.to_features(all, width, by_feature);
  return by_feature;
}

}  // namespace

std::vector<double> projection_matrices(const Ensemble& ensemble, const Scaler& scaler,
                                        std::span<const Index> members, Job& job) {
  const Shape shape = ensemble.shape();
  const Index d = shape.d;
  const Index n_columns = scaler.n_columns();
  const Index rows = shape.support > 0 ? shape.support : scaler.n_features();
  std::vector<double> result(members.size() * d * n_columns);
  CoefficientDrawer drawer;
  Buffer<float> buffer;
  for (Index first = 0; first < std::ssize(members); first += lanes()) {
    std::vector<Member> batch;
    for (Index i = first; i < std::min<Index>(first + lanes(), std::ssize(members)); ++i) {
      const Member& member = ensemble.parts().members[members[i]];
      batch.push_back({.key = member.key, .features = member.features});
    }
    float* coefficients =
        coefficients_by_feature(shape, ensemble.space(), draws_of(batch), drawer, buffer, job);
    if (shown_orthonormal(ensemble.parts().spec))
      drawer.orthonormalise(coefficients, rows, rows, d);
    for (Index lane = 0; lane < std::ssize(batch); ++lane) {
      const std::vector<float> matrix = read_lane<float>(coefficients, rows * d, lane);
      for (Index j = 0; j < rows; ++j) {
        const Index column = scaler.columns()[shape.support > 0 ? batch[lane].features[j] : j];
        for (Index i = 0; i < d; ++i) {
          result[((first + lane) * d + i) * n_columns + column] = matrix[j * d + i];
        }
      }
    }
  }
  return result;
}

std::vector<int> classify_projected(const Ensemble& ensemble, const Scaler& scaler, Index member,
                                    const MatrixView& Z, Job& job) {
  const Base* base = &ensemble.base();
  const Shape shape = ensemble.shape();
  const Index d = shape.d;
  const MemberBatch single(std::span(ensemble.parts().members).subspan(member, 1), *base);

  // The member may work in other coordinates than the orthonormal ones shown. Z times `change`,
  // the product of the two sets of coefficients, is in its own.
  Eigen::MatrixXd change = Eigen::MatrixXd::Identity(d, d);
  if (shown_orthonormal(ensemble.parts().spec)) {
    CoefficientDrawer drawer;
    Buffer<float> buffer;
    const Index rows = shape.support > 0 ? shape.support : scaler.n_features();
    float* coefficients =
        coefficients_by_feature(shape, ensemble.space(), single.draws, drawer, buffer, job);
    const std::vector<double> drawn = read_lane<double>(coefficients, rows * d, 0);
    drawer.orthonormalise(coefficients, rows, rows, d);
    const std::vector<double> shown = read_lane<double>(coefficients, rows * d, 0);
    change = Eigen::MatrixXd::Map(shown.data(), d, rows) *
             Eigen::MatrixXd::Map(drawn.data(), d, rows).transpose();
  }

  const SortedRows fitted_to = ensemble.fitted_rows();
  const Index n_classes = fitted_to.n_classes;
  std::vector<int> labels(Z.n_rows);
  BaseScratch scratch = {&job};
  Buffer<float> points;
  Buffer<float> inputs;
  OutputSum sum;
  const auto classify = [&](Index begin, Index end, Index) {
    const Index n = end - begin;
    const std::vector<double> shown = dense_copy(row_range(Z, begin, end));
    const Eigen::MatrixXf working =
        (change.transpose() * Eigen::MatrixXd::Map(shown.data(), d, n) / scaler.unit())
            .cast<float>();
    write_lane({working.data(), working.data() + working.size()}, 0, lane_room(points, n, d));
    sum.reset(n, n_classes);
    sum.add(*base, Output::vote, single.fitted, fitted_to, single.weights.data(),
            map_inputs(*base, single.fitted, points.data(), n, inputs), scratch);
    std::vector<double> votes(n * n_classes);
    sum.write_means(1, n_classes, votes.data());
    for (Index i = 0; i < n; ++i) {
      labels[begin + i] =
          static_cast<int>(first_largest(std::span(&votes[i * n_classes], n_classes)));
    }
  };
  job.for_ranges(Z.n_rows, ensemble.rows_per_call(), Threads::one, classify);
  return labels;
}

}  // namespace rpensemble::detail
