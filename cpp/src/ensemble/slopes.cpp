// An ensemble's scores traced back to its features. The slopes of each member in its own few
// inputs are found by differences, which work for any base, and then carried back through its
// projection.
#include <algorithm>
#include <cmath>

#include "algebra/gram.hpp"
#include "ensemble/ensemble.hpp"
#include "learners/tile_layout.hpp"

namespace rpensemble::detail {
namespace {

/// Sums the members' slopes, by feature for projections with a support and otherwise by coordinate.
class SlopeSum {
 public:
  /// Each member has n_slopes in each input.
  SlopeSum(const Ensemble& ensemble, Index n_coefficient_rows, Index n_slopes)
      : shape_(ensemble.shape()),
        n_inputs_(ensemble.base().n_inputs()),
        n_rows_(shape_.support > 0 ? ensemble.space().n_features() : n_coefficient_rows),
        width_(round_up(n_slopes, kernels::kMaxLanes)),
        slopes_(n_inputs_ * lanes() * width_),
        sums_(n_rows_ * width_) {}

  [[nodiscard]] Index width() const { return width_; }
  [[nodiscard]] Buffer<float>& sums() { return sums_; }
  /// To be set for every member of a batch.
  [[nodiscard]] float* slopes(Index input, Index lane) {
    return &slopes_[(input * lanes() + lane) * width_];
  }

  /// `coefficients` has a row of inputs, in lanes, for each coordinate or each feature of the
  /// support. Null means that the inputs are those features.
  void add(std::span<const Member> members, const float* coefficients) {
    const Index n_lanes = lanes();
    const Index size = n_inputs_ * n_lanes;
    if (shape_.support == 0) {
      multiply({coefficients, size, 1, slopes_.data(), width_, sums_.data(), width_, n_rows_, size,
                width_, true});
    }
    for (Index lane = 0; lane < std::ssize(members); ++lane) {
      for (Index j = 0; j < shape_.support; ++j) {
        float* sum = &sums_[members[lane].features[j] * width_];
        if (coefficients == nullptr) {
          std::transform(sum, sum + width_, slopes(j, lane), sum, std::plus());
        } else {
          multiply({coefficients + j * size + lane, 0, n_lanes, slopes(0, lane), n_lanes * width_,
                    sum, width_, 1, n_inputs_, width_, true});
        }
      }
    }
    std::ranges::fill(slopes_, 0.0F);
  }

 private:
  Shape shape_;
  Index n_inputs_;
  Index n_rows_;
  Index width_;
  Buffer<float> slopes_;
  Buffer<float> sums_;
};

/// Two ways from `start` to `end`, which change one input at a time in opposite orders. Step i of
/// each is row i, and row n_inputs + 1 + i.
void write_ways(const float* start, const float* end, Index n_inputs, float* out) {
  const Index n_lanes = lanes();
  const Index size = n_inputs * n_lanes;
  for (Index i = 0; i <= n_inputs; ++i) {
    const Index at = i * n_lanes;
    std::copy(start + at, start + size, std::copy_n(end, at, out + i * size));
    std::copy(end + at, end + size, std::copy_n(start, at, out + (n_inputs + 1 + i) * size));
  }
}

}  // namespace

std::vector<double> Ensemble::slopes(Job& job) const {
  const Index n_probes = parts_.n_probes;
  const Index p = space().n_features();
  // The remainder outside the span is noise that no label has shaped, so it is left out.
  const Index leading = leading_rows(shape_, space());
  SlopeSum sum(*this, leading, n_probes);
  Buffer<float> mapped;
  CoefficientDrawer drawer;
  job.for_each(n_batches(), 0, [&](Index number, Index) {
    const auto members = batch_members(number);
    for (Index lane = 0; lane < std::ssize(members); ++lane) {
      for (Index i = 0; i < base_->n_inputs() * n_probes; ++i) {
        sum.slopes(i / n_probes, lane)[i % n_probes] =
            members[lane].weight * members[lane].sensitivities[i];
      }
    }
    const MemberBatch batch(members, *base_);
    const float* map = batch.fitted.map.empty() ? nullptr : batch.fitted.map.data();
    sum.add(members, shape_.mixes
                         ? map_inputs(*base_, batch.fitted,
                                      drawer.leading(shape_, space(), batch.draws), leading, mapped)
                         : map);
  });
  Buffer<float> by_feature = std::move(sum.sums());
  if (remainder_rows(shape_, space()) > 0) {
    const Buffer<float> by_coordinate = std::exchange(by_feature, Buffer<float>(p * sum.width()));
    space().span().add(by_coordinate.data(), p, sum.width(), by_feature.data());
  }
  std::vector<double> result(p);
  for (Index f = 0; f < p; ++f) {
    result[f] = Eigen::VectorXf::Map(&by_feature[f * sum.width()], n_probes).cast<double>().norm();
  }
  return result;
}

// The mean of the two ways gives each input its exact Shapley value if the output is quadratic.
// Probabilities stand in for votes, whose steps would make the parts noisy.
std::vector<double> Ensemble::attribute(const Comparison& comparison, Job& job) const {
  const Index p = comparison.n_features;
  const Index count = comparison.n_backgrounds;
  const Index n_classes = std::ssize(parts_.class_counts);
  const Index n_inputs = base_->n_inputs();
  const Index n_lanes = lanes();
  const Index size = n_inputs * n_lanes;
  const Index n_steps = 2 * (n_inputs + 1);
  std::vector<float> rows(comparison.backgrounds, comparison.background(count));
  rows.insert(rows.end(), comparison.row, comparison.row + p);
  Tile tile;
  TileLayout::Scratch tile_scratch;
  const TileLayout layout(reads(), p);
  layout.fill(tile, rows.data(), count + 1, nullptr, tile_scratch);

  SlopeSum sum(*this, n_coefficient_rows(), count * n_classes);
  Scratch scratch;
  BaseScratch base_scratch = {&job};
  Buffer<float> ways;
  Buffer<float> outputs;
  lane_room(ways, count * n_steps, n_inputs);
  lane_room(outputs, count * n_steps, n_classes);
  double total_weight = 0;
  for (Index number = 0; number < n_batches(); ++number) {
    const Batch& batch = ready_batch(number, scratch, job);
    const MemberBatch& members = batch.members;
    const float* inputs = project(tile, batch, scratch);
    const float* end = inputs + count * size;
    for (Index b = 0; b < count; ++b)
      write_ways(inputs + b * size, end, n_inputs, &ways[b * n_steps * size]);
    base_->predict(members.fitted, fitted_rows(), ways.data(), count * n_steps, outputs.data(),
                   base_scratch);
    if (parts_.spec.output != Output::log_odds) {
      kernels::active().to_probabilities(outputs.data(), count * n_steps, n_classes,
                                         base_->logarithmic());
    }
    const Index step = n_classes * n_lanes;
    for (Index b = 0; b < count; ++b) {
      for (Index i = 0; i < n_inputs; ++i) {
        const float* forward = &outputs[(b * n_steps + i) * step];
        const float* backward = forward + (n_inputs + 1) * step;
        for (Index lane = 0; lane < members.fitted.n_lanes; ++lane) {
          const float way = end[i * n_lanes + lane] - inputs[b * size + i * n_lanes + lane];
          const float factor = std::abs(way) > 1e-12F ? members.weights[lane] / (2 * way) : 0;
          for (Index k = 0, at = lane; k < n_classes; ++k, at += n_lanes) {
            sum.slopes(i, lane)[b * n_classes + k] =
                factor * (forward[at + step] - forward[at] + backward[at] - backward[at + step]);
          }
        }
      }
    }
    total_weight += sum_lanes(members.weights.data(), n_lanes);
    const Buffer<float>& map = shape_.mixes ? batch.coefficients : members.fitted.map;
    sum.add(batch_members(number), map.empty() ? nullptr : map.data());
  }

  Buffer<float> slopes = std::move(sum.sums());
  if (shape_.support == 0) {
    const Buffer<float> embedded = std::exchange(slopes, Buffer<float>(p * sum.width()));
    space().to_features(embedded.data(), sum.width(), slopes.data());
  }
  std::vector<double> parts(p * n_classes);
  for (Index f = 0; f < p; ++f) {
    for (Index b = 0; b < count; ++b) {
      const double way = (comparison.row[f] - comparison.background(b)[f]) /
                         (total_weight * static_cast<double>(count));
      for (Index k = 0; k < n_classes; ++k)
        parts[f * n_classes + k] += way * slopes[f * sum.width() + b * n_classes + k];
    }
  }
  return parts;
}

}  // namespace rpensemble::detail
