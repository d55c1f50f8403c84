// The caller's own classifier, run on one lane at a time.
#include <algorithm>

#include "ensemble/bases/base.hpp"
#include "ensemble/projection/lane_buffer.hpp"
#include "support/check.hpp"

namespace rpensemble::detail {
namespace {

class Custom : public Base {
 public:
  using Base::Base;

  ErrorEstimate default_error() const override { return ErrorEstimate::split; }
  bool needs_metric() const override { return true; }
  bool logarithmic() const override { return false; }
  bool thread_safe() const override { return false; }
  Index n_parameters(Index /*n_rows*/) const override { return 0; }
  double nanoseconds(Index /*n_rows*/) const override { return 1000; }
  Index rows_per_call(Index /*n_rows*/) const override { return 4096; }

  Scores score(const Projected& rows, const SortedRows& sample, float* decisions,
               BaseScratch& scratch) const override {
    const Index d = spec().d;
    const Index n = n_tested(sample);
    const Index first = sample.test_starts[0];
    const Index row_size = sample.n_classes * lanes();
    float* scores = lane_room(scratch.floats, n, sample.n_classes);
    std::fill_n(scores, n * row_size, 0.0F);
    for (Index lane = 0; lane < rows.n_lanes; ++lane) {
      const auto z = read_lane<double>(rows.z, std::max(n_fitted(sample), first + n) * d, lane);
      const bool refits = sample.leave_one_out && n > 1;
      if (!refits) mark(*fit_lane(z, sample, -1, scratch), &z[first * d], n, scores + lane);
      for (Index i = 0; refits && i < n; ++i) {
        mark(*fit_lane(z, sample, i, scratch), &z[i * d], 1, scores + i * row_size + lane);
      }
    }
    Scores result;
    add_loss(scores, 0, n, sample, {false, result.losses.data(), decisions});
    return result;
  }

  void fit(const float* z, const SortedRows& sample, FittedBatch& fitted,
           BaseScratch& scratch) const override {
    fitted.custom.clear();
    for (Index lane = 0; lane < fitted.n_lanes; ++lane) {
      const auto rows = read_lane<double>(z, n_fitted(sample) * spec().d, lane);
      fitted.custom.push_back(fit_lane(rows, sample, -1, scratch));
    }
  }

  void predict(const FittedBatch& fitted, const SortedRows& sample, const float* inputs, Index n,
               float* scores, BaseScratch& scratch) const override {
    std::fill_n(scores, n * sample.n_classes * lanes(), 0.0F);
    for (Index lane = 0; lane < fitted.n_lanes; ++lane) {
      scratch.job->checkpoint();
      require(fitted.custom[lane] != nullptr, "This model's custom base classifiers are missing. ",
              "Hand them back with with_custom_members.");
      mark(*fitted.custom[lane], read_lane<double>(inputs, n * spec().d, lane).data(), n,
           scores + lane);
    }
  }

 private:
  /// Fits without row `left_out`, if that is not -1, and without its group if other rows remain.
  std::shared_ptr<FittedBase> fit_lane(const std::vector<double>& z, const SortedRows& sample,
                                       Index left_out, BaseScratch& scratch) const {
    scratch.job->checkpoint();
    const Index d = spec().d;
    const bool by_group = left_out >= 0 && sample.groups != nullptr &&
                          std::count(sample.groups, sample.groups + n_fitted(sample),
                                     sample.groups[left_out]) < n_fitted(sample);
    std::vector<double> rows;
    std::vector<int> y;
    for (int k = 0; k < sample.n_classes; ++k) {
      for (Index i = sample.fit_starts[k]; i < sample.fit_starts[k + 1]; ++i) {
        if (i == left_out || (by_group && sample.groups[i] == sample.groups[left_out])) continue;
        rows.insert(rows.end(), z.begin() + i * d, z.begin() + (i + 1) * d);
        y.push_back(k);
      }
    }

    auto fitted = spec().custom->fit(MatrixView(rows.data(), std::ssize(y), d), y);
    require(fitted != nullptr,
            "The custom base's fit returned null. Return the fitted classifier.");
    return fitted;
  }

  /// Sets the score of each row's predicted class to 1, in the lane that `scores` starts at.
  void mark(const FittedBase& fitted, const double* z, Index n, float* scores) const {
    const Index n_classes = spec().n_classes;
    const std::vector<int> labels = fitted.predict(MatrixView(z, n, spec().d));
    require(std::ssize(labels) == n && all_below(labels, n_classes), "The custom base predicted ",
            labels.size(), " labels for ", n, " rows, or one outside 0 to ", n_classes - 1,
            ". Return one of the training labels for each row.");
    for (Index i = 0; i < n; ++i) scores[(i * n_classes + labels[i]) * lanes()] = 1;
  }
};

}  // namespace

extern const BaseKind kCustom = {"custom", construct<Custom>};

}  // namespace rpensemble::detail
