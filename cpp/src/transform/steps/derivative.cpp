// Savitzky and Golay's filter: the slope or the curvature of a parabola fitted to a window of
// neighbouring features. The setting is the order, 1 or 2. At either end the window stops moving.
#include <algorithm>

#include "transform/step.hpp"

namespace rpensemble::detail {
namespace {

constexpr Index kHalfWindow = 5;

struct Derivative : Step {
  explicit Derivative(std::vector<float> weights) : taps(std::move(weights)) {}

  void apply(const FeatureRows& rows) const override {
    const Index half = std::ssize(taps) / 2;
    const Index n_windows = rows.width - 2 * half;
    std::vector<float> sums(n_windows);
    for (Index i = 0; i < rows.n_rows; ++i) {
      const std::span row = rows.row(i);
      std::ranges::fill(sums, 0.0F);
      // The taps sum to 0, so taking out the middle cell changes only the rounding.
      for (Index tap = 0; tap < std::ssize(taps); ++tap) {
        const float weight = taps[tap];
        for (Index j = 0; j < n_windows; ++j) sums[j] += weight * (row[j + tap] - row[j + half]);
      }
      std::ranges::fill(row.first(half), sums.front());
      std::ranges::copy(sums, row.begin() + half);
      std::ranges::fill(row.last(half), sums.back());
    }
  }
  Record record() const override { return Record("derivative").set("taps", taps); }

  std::vector<float> taps;
};

}  // namespace

SharedStep fit_derivative(const FeatureRows& rows, double order, Job& /*job*/) {
  // Up to a constant, the taps are the orthogonal polynomial of that order over the window.
  const Index half = std::min(kHalfWindow, (rows.width - 1) / 2);
  std::vector<float> taps;
  for (Index t = -half; t <= half; ++t) {
    taps.push_back(static_cast<float>(order == 1 ? t : 3 * t * t - half * (half + 1)) / 128);
  }
  return std::make_shared<Derivative>(std::move(taps));
}

SharedStep read_derivative(const Record& record, Index width) {
  auto taps = record.list<float>("taps");
  require_stored(taps.size() % 2 == 1 && std::ssize(taps) <= width, "taps");
  return std::make_shared<Derivative>(std::move(taps));
}

}  // namespace rpensemble::detail
