#include "ensemble/inspection.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/layout.hpp"
#include "ensemble/ballots.hpp"
#include "ensemble/packed.hpp"
#include "kernels/lane_buffer.hpp"

namespace rpensemble::detail {
namespace {

/// Whether the sampler's rows are orthonormal, even if the base had no need of it.
bool shown_orthonormal(const Recipe& recipe) {
  return find_sampler(recipe.projection).shape(recipe.base.d, recipe.n_active).orthonormal;
}

/// features x d in lanes, or support x d if there is a support.
float* coefficients_by_feature(const Shape& shape, const Frame& frame, const Draws& draws,
                               CoefficientDrawer& drawer, Buffer<float>& buffer) {
  const Index width = shape.d * lanes();
  const Index leading = leading_rows(shape, frame);
  const Index remainder = remainder_rows(shape, frame);
  float* all = lane_room(buffer, 2 * leading + remainder, shape.d);
  if (!shape.mixes) {
    std::fill_n(all, leading * width, 0.0F);
    for (Index i = 0; i < shape.d; ++i) std::fill_n(all + i * (width + lanes()), lanes(), 1.0F);
    return all;
  }
  drawer.all(shape, frame, draws, drawer.remainder_map(shape, frame, draws), {}, shape.d, all);
  if (remainder == 0) return all;
  float* by_feature = all + leading * width;
  frame.span.split(by_feature, remainder, width, by_feature + remainder * width);
  frame.span.add(all, remainder, width, by_feature);
  return by_feature;
}

/// rows x kProbes: the weighted sum of the members' slopes, by feature or by coordinate.
Buffer<float> summed_slopes(const Ensemble& ensemble, const Frame& frame, const Base& base,
                            const Shape& shape, Job& job) {
  const kernels::Table& kernel = kernels::active();
  const Index n_inputs = base.n_inputs();
  const Index leading = leading_rows(shape, frame);
  Buffer<float> sums((shape.support > 0 ? frame.scaler.n_features() : leading) * kProbes);
  Buffer<float> slopes(n_inputs * kernel.lanes * kProbes);
  Buffer<float> plain;
  Buffer<float> mapped;
  CoefficientDrawer drawer;
  job.for_each(n_batches(ensemble), 0, [&](Index number, Index) {
    const auto members = batch_of(ensemble, number);
    const Packed packed(members, base);
    // The remainder outside the span is noise that no label has shaped, so it is left out.
    const float* coefficients =
        map_inputs(base, packed.heads,
                   shape.mixes ? drawer.leading(shape, frame, packed.draws)
                               : coefficients_by_feature(shape, frame, packed.draws, drawer, plain),
                   leading, mapped);
    std::ranges::fill(slopes, 0.0F);
    for (Index lane = 0; lane < std::ssize(members); ++lane) {
      const Member& member = members[lane];
      for (Index i = 0; i < n_inputs * kProbes; ++i) {
        slopes[(i / kProbes * kernel.lanes + lane) * kProbes + i % kProbes] =
            member.weight * member.sensitivities[i];
      }
    }
    const Index width = n_inputs * kernel.lanes;
    // Rows of coefficients times slopes, over every `step`-th column from `first` on.
    const auto add = [&](Index row, Index n_rows, Index first, Index step, Index target) {
      kernel.multiply_floats({.a = coefficients + row * width + first,
                              .a_row_stride = width,
                              .a_column_stride = step,
                              .b = &slopes[first * kProbes],
                              .b_stride = step * kProbes,
                              .c = &sums[target * kProbes],
                              .c_stride = kProbes,
                              .rows = n_rows,
                              .depth = width / step,
                              .width = kProbes,
                              .accumulate = true});
    };
    if (shape.support == 0) add(0, leading, 0, 1, 0);
    for (Index lane = 0; lane < std::ssize(members); ++lane) {
      for (Index j = 0; j < shape.support; ++j) {
        add(j, 1, lane, kernel.lanes, members[lane].features[j]);
      }
    }
  });
  return sums;
}

}  // namespace

std::vector<double> projection_matrices(const Ensemble& ensemble, const Frame& frame,
                                        std::span<const Index> members) {
  const Shape shape = ensemble.recipe.shape(*make_base(ensemble.recipe.base));
  const Index d = shape.d;
  const Index n_columns = frame.scaler.n_columns();
  const Index rows = shape.support > 0 ? shape.support : frame.scaler.n_features();
  std::vector<double> result(members.size() * d * n_columns);
  CoefficientDrawer drawer;
  Buffer<float> buffer;
  for (Index first = 0; first < std::ssize(members); first += lanes()) {
    std::vector<Member> batch;
    for (Index i = first; i < std::min(first + lanes(), std::ssize(members)); ++i) {
      const Member& member = ensemble.members[members[i]];
      batch.push_back({.key = member.key, .features = member.features});
    }
    float* coefficients = coefficients_by_feature(shape, frame, draws_of(batch), drawer, buffer);
    if (shown_orthonormal(ensemble.recipe)) drawer.orthonormalise(coefficients, rows, rows, d);
    for (Index lane = 0; lane < std::ssize(batch); ++lane) {
      const std::vector<float> own = read_lane<float>(coefficients, rows * d, lane);
      for (Index j = 0; j < rows; ++j) {
        const Index column = frame.scaler.columns[shape.support > 0 ? batch[lane].features[j] : j];
        for (Index i = 0; i < d; ++i) {
          result[((first + lane) * d + i) * n_columns + column] = own[j * d + i];
        }
      }
    }
  }
  return result;
}

std::vector<int> classify_projected(const Committee& committee, const Ensemble& ensemble,
                                    Index member, const MatrixView& Z, Job& job) {
  const Frame& frame = committee.frames[ensemble.frame];
  const auto base = make_base(ensemble.recipe.base);
  const Shape shape = ensemble.recipe.shape(*base);
  const Index d = shape.d;
  const Packed packed(std::span(ensemble.members).subspan(member, 1), *base);

  // The member may work in other coordinates than the orthonormal ones shown. Z times `change`,
  // the product of the two sets of coefficients, is in its own.
  Eigen::MatrixXd change = Eigen::MatrixXd::Identity(d, d);
  if (shown_orthonormal(ensemble.recipe)) {
    CoefficientDrawer drawer;
    Buffer<float> buffer;
    const Index rows = shape.support > 0 ? shape.support : frame.scaler.n_features();
    float* coefficients = coefficients_by_feature(shape, frame, packed.draws, drawer, buffer);
    const std::vector<double> own = read_lane<double>(coefficients, rows * d, 0);
    drawer.orthonormalise(coefficients, rows, rows, d);
    const std::vector<double> shown = read_lane<double>(coefficients, rows * d, 0);
    change = Eigen::MatrixXd::Map(shown.data(), d, rows) *
             Eigen::MatrixXd::Map(own.data(), d, rows).transpose();
  }

  const ClassTable classes(committee.class_counts, committee.costs);
  const Index n_classes = committee.n_classes();
  std::vector<int> labels(Z.n_rows);
  BaseScratch scratch = {&job};
  Buffer<float> points;
  Buffer<float> inputs;
  BallotBox box;
  job.for_ranges(
      Z.n_rows, base->rows_per_call(classes.n_rows()), 0, [&](Index begin, Index end, Index) {
        const Index n = end - begin;
        const std::vector<double> shown = dense_copy(row_range(Z, begin, end));
        const Eigen::MatrixXf own =
            (change.transpose() * Eigen::MatrixXd::Map(shown.data(), d, n) / frame.scaler.unit)
                .cast<float>();
        write_lane({own.data(), own.data() + own.size()}, 0, lane_room(points, n, d));
        box.open(n, n_classes);
        box.cast(*base, Ballot::vote, packed.heads, classes.sample(), packed.weights.data(),
                 map_inputs(*base, packed.heads, points.data(), n, inputs), scratch);
        std::vector<double> votes(n * n_classes);
        box.count(1, n_classes, votes.data());
        for (Index i = 0; i < n; ++i) {
          labels[begin + i] =
              static_cast<int>(first_largest(std::span(votes).subspan(i * n_classes, n_classes)));
        }
      });
  return labels;
}

std::vector<double> column_importances(const Ensemble& ensemble, const Frame& frame, Job& job) {
  const auto base = make_base(ensemble.recipe.base);
  const Shape shape = ensemble.recipe.shape(*base);
  const Scaler& scaler = frame.scaler;
  const Index p = scaler.n_features();
  Buffer<float> slopes = summed_slopes(ensemble, frame, *base, shape, job);
  if (remainder_rows(shape, frame) > 0) {
    Buffer<float> by_feature(p * kProbes);
    frame.span.add(slopes.data(), p, kProbes, by_feature.data());
    slopes = std::move(by_feature);
  }

  std::vector<double> n_copies(p);
  for (const Index f : scaler.feature_of) {
    if (f >= 0) ++n_copies[f];
  }
  std::vector<double> result(scaler.n_columns());
  for (Index j = 0; j < scaler.n_columns(); ++j) {
    const Index f = scaler.feature_of[j];
    if (f < 0) continue;
    const float* own = &slopes[f * kProbes];
    const double squares =
        std::inner_product(own, own + kProbes, own, 0.0, std::plus(), std::multiplies<double>());
    // The floor makes the shares equal where no member responds to anything.
    result[j] = (std::sqrt(squares) * scaler.spread[j] + 1e-300) / n_copies[f];
  }
  const double total = std::accumulate(result.begin(), result.end(), 0.0);
  for (double& share : result) share /= total;
  return result;
}

}  // namespace rpensemble::detail
