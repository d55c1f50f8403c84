// An ensemble's scores traced back to its features. Each member's slopes in its own few inputs are
// found by differences, which work for any base, and carried back through its projection.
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

  Index width() const { return width_; }
  Buffer<float>& sums() { return sums_; }
  /// To be set for every member of a batch.
  float* slopes(Index input, Index lane) { return &slopes_[(input * lanes() + lane) * width_]; }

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

/// A round trip from `start` to `end` and back, in 2 n_inputs rows. Steps i and n_inputs + i both
/// change input i, so the way back is a second way there with the inputs in the opposite order.
void write_trip(const float* start, const float* end, Index n_inputs, Index n_lanes, float* out) {
  using Entries = Eigen::Map<const Eigen::ArrayXf>;
  const Index size = n_inputs * n_lanes;
  for (const auto& [from, to] : {std::pair(start, end), std::pair(end, start)}) {
    for (Index done = 0; done < size; done += n_lanes, out += size) {
      Eigen::ArrayXf::Map(out, done) = Entries(to, done);
      Eigen::ArrayXf::Map(out + done, size - done) = Entries(from + done, size - done);
    }
  }
}

/// One input's mean slopes over a trip's two ways, times the weights: for each class after the
/// first, and less the first's. `outputs` is [step][class], and all are in lanes.
void write_slopes(const float* outputs, Index input, Index n_inputs, Index n_classes,
                  const float* start, const float* end, const float* weights, Index n_lanes,
                  float* __restrict out) {
  const Index step = n_classes * n_lanes;
  const float* there = outputs + input * step;
  const float* back = there + n_inputs * step;
  const float* after_back = input + 1 < n_inputs ? back + step : outputs;
  const auto change = [&](Index at) {
    return there[at + step] - there[at] + back[at] - after_back[at];
  };
  for (Index at = n_lanes; at < step; at += n_lanes) {
    for (Index lane = 0; lane < n_lanes; ++lane) {
      const float way = end[input * n_lanes + lane] - start[input * n_lanes + lane];
      const float slope = weights[lane] / (2 * way) * (change(at + lane) - change(lane));
      *out++ = std::abs(way) > 1e-12F ? slope : 0;
    }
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
  job.for_each(n_batches(), Threads::one, [&](Index number, Index) {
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
  const Index n_steps = 2 * n_inputs;
  // Only differences between the classes matter, so the first stays at 0.
  const Index n_slopes = count * (n_classes - 1);
  std::vector<float> rows(comparison.backgrounds, comparison.background(count));
  rows.insert(rows.end(), comparison.row, comparison.row + p);
  Tile tile;
  TileLayout::Scratch tile_scratch;
  const TileLayout layout(reads(), p);
  layout.fill(tile, rows.data(), count + 1, nullptr, tile_scratch);

  SlopeSum sum(*this, n_coefficient_rows(), n_slopes);
  Scratch scratch;
  BaseScratch base_scratch = {&job};
  Buffer<float> trips;
  Buffer<float> in_lanes(round_up(n_slopes, kernels::kMaxLanes) * kernels::kMaxLanes);
  Buffer<float> outputs;
  lane_room(trips, count * n_steps, n_inputs);
  lane_room(outputs, count * n_steps, n_classes);
  double total_weight = 0;
  for (Index number = 0; number < n_batches(); ++number) {
    const Batch& batch = ready_batch(number, scratch, job);
    const MemberBatch& members = batch.members;
    const float* inputs = project(tile, batch, scratch);
    const float* end = inputs + count * size;
    for (Index b = 0; b < count; ++b)
      write_trip(inputs + b * size, end, n_inputs, n_lanes, &trips[b * n_steps * size]);
    base_->predict(members.fitted, fitted_rows(), trips.data(), count * n_steps, outputs.data(),
                   base_scratch);
    if (parts_.spec.output != Output::log_odds) {
      kernels::active().to_probabilities(outputs.data(), count * n_steps, n_classes,
                                         base_->logarithmic());
    }
    for (Index i = 0; i < n_inputs; ++i) {
      for (Index b = 0; b < count; ++b) {
        write_slopes(&outputs[b * n_steps * n_classes * n_lanes], i, n_inputs, n_classes,
                     inputs + b * size, end, members.weights.data(), n_lanes,
                     &in_lanes[b * (n_classes - 1) * n_lanes]);
      }
      kernels::active().transpose(in_lanes.data(), n_lanes, n_slopes, members.fitted.n_lanes,
                                  sum.slopes(i, 0), sum.width());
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
  const double share = 1 / (total_weight * static_cast<double>(count));
  for (Index f = 0; f < p; ++f) {
    for (Index b = 0; b < count; ++b) {
      const double way = (comparison.row[f] - comparison.background(b)[f]) * share;
      const float* slope = &slopes[f * sum.width() + b * (n_classes - 1)];
      for (Index k = 1; k < n_classes; ++k) parts[f * n_classes + k] += way * slope[k - 1];
    }
  }
  return parts;
}

}  // namespace rpensemble::detail
