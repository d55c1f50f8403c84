// k nearest neighbours, with k chosen for each projection. Its parameters are the projected rows.
#include <algorithm>

#include "ensemble/bases/lane_neighbors.hpp"
#include "ensemble/projection/lane_buffer.hpp"

namespace rpensemble::detail {
namespace {

class Knn : public Base {
 public:
  using Base::Base;

  ErrorEstimate default_error() const override { return ErrorEstimate::leave_one_out; }
  bool needs_metric() const override { return true; }
  bool logarithmic() const override { return false; }
  bool searches_neighbors() const override { return true; }
  Index n_settings() const override { return std::ssize(spec().n_neighbors); }
  Index n_parameters(Index n_rows) const override { return n_rows * spec().d; }
  double nanoseconds(Index n_rows) const override {
    return static_cast<double>(n_rows * (spec().d + 8)) / 100;
  }
  Index rows_per_call(Index n_rows) const override {
    constexpr Index kRowsForTrees = 16'384;
    return LaneNeighbors::wants_trees(n_rows, spec(), kRowsForTrees) ? kRowsForTrees : 256;
  }

  Scores score(const Projected& rows, const SortedRows& sample, float* decisions,
               BaseScratch& scratch) const override {
    const Index n = n_tested(sample);
    const Index n_lanes = lanes();
    const bool squared_error = spec().squared_error;
    Buffer<float> losses(n_settings() * n_lanes);
    float* by_setting =
        decisions != nullptr ? lane_room(scratch.more_floats, n_settings() * n, 1) : nullptr;
    LaneNeighbors neighbors(rows, sample, spec(), n, scratch);
    for (Index first = 0; first < n; first += neighbors.chunk()) {
      const Index count = std::min(neighbors.chunk(), n - first);
      const Index row = sample.test_starts[0] + first;
      float* votes = neighbors.vote(rows.z + row * spec().d * n_lanes, count, row);
      if (squared_error) {
        kernels::active().to_probabilities(votes, n_settings() * count, sample.n_classes, false);
      }
      for (Index i = 0; i < n_settings(); ++i) {
        float* decided = decisions != nullptr ? by_setting + i * n * n_lanes : nullptr;
        add_loss(votes + i * count * sample.n_classes * n_lanes, first, count, sample,
                 {squared_error, &losses[i * n_lanes], decided});
      }
    }
    Scores scores;
    for (Index lane = 0; lane < n_lanes; ++lane) {
      std::int32_t& best = scores.settings[lane];
      for (std::int32_t i = 1; i < n_settings(); ++i) {
        if (losses[i * n_lanes + lane] < losses[best * n_lanes + lane]) best = i;
      }
      scores.losses[lane] = losses[best * n_lanes + lane];
    }
    if (decisions != nullptr) pick(by_setting, n, scores.settings, decisions);
    return scores;
  }

  bool can_bound(const SortedRows& sample) const override {
    using kernels::KnnBounds;
    const Index n = n_fitted(sample);
    return by_majority(sample, spec(), spec().n_neighbors) && spec().n_neighbors.back() < n &&
           sample.groups == nullptr && sample.test_starts[0] == 0 && n <= KnnBounds::kMostRows &&
           spec().d <= KnnBounds::kMostDimensions && !LaneNeighbors::wants_trees(n, spec(), n);
  }

  LossBounds bound(const float* z, const SortedRows& sample, BaseScratch& scratch) const override {
    const kernels::Table& kernel = kernels::active();
    const std::vector<Index>& ks = spec().n_neighbors;
    LossBounds bounds;
    kernel.knn_bounds(
        {z, spec().d, ks.data(), std::ssize(ks), bounds.lower.data(), bounds.upper.data()}, sample,
        room(scratch.bytes, kernel.knn_bounds_bytes(n_fitted(sample), spec().d, ks.back())));
    return bounds;
  }

  void fit(const float* z, const SortedRows& sample, FittedBatch& fitted,
           BaseScratch& /*scratch*/) const override {
    const Index n = n_fitted(sample);
    std::copy_n(z, n * spec().d * lanes(), lane_room(fitted.parameters, n, spec().d));
  }

  void predict(const FittedBatch& fitted, const SortedRows& sample, const float* inputs, Index n,
               float* scores, BaseScratch& scratch) const override {
    SortedRows voters = sample;
    voters.leave_one_out = false;
    LaneNeighbors neighbors({fitted.parameters.data(), fitted.n_lanes}, voters, spec(), n, scratch);
    for (Index first = 0; first < n; first += neighbors.chunk()) {
      const Index count = std::min(neighbors.chunk(), n - first);
      pick(neighbors.vote(inputs + first * spec().d * lanes(), count, 0), count * sample.n_classes,
           fitted.settings, scores + first * sample.n_classes * lanes());
    }
  }

 private:
  /// From [setting][entry] in lanes, each lane's n entries under its own setting.
  static void pick(const float* by_setting, Index n,
                   const std::array<std::int32_t, kernels::kMaxLanes>& settings, float* out) {
    const Index n_lanes = lanes();
    for (Index lane = 0; lane < n_lanes; ++lane) {
      const float* chosen = by_setting + settings[lane] * n * n_lanes;
      for (Index at = lane; at < n * n_lanes; at += n_lanes) out[at] = chosen[at];
    }
  }
};

}  // namespace

extern const BaseKind kKnn = {"knn", construct<Knn>};

}  // namespace rpensemble::detail
