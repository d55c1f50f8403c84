// Statistics of one column that hold over the whole range of doubles. NaN is passed over.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "data/matrix.hpp"

namespace rpensemble::detail {

/// The interquartile range of a standard normal distribution.
constexpr double kNormalQuartileRange = 1.349;

struct Moments {
  double mean = 0;
  /// The standard deviation over n; 0 if the column is constant up to rounding.
  double deviation = 0;
  /// Two random combinations of the standardised values: copies of a column share them.
  std::array<double, 2> fingerprint = {};
};

/// The row weights of the fingerprints.
struct FingerprintWeights {
  explicit FingerprintWeights(Index n_rows);

  std::array<std::vector<double>, 2> by_row;
  std::array<double, 2> totals = {};
};

Moments moments(const Column& column, const FingerprintWeights& weights);

/// Lower quartile, median and upper quartile, interpolated. It reorders the column.
std::array<double, 3> quartiles(const Column& column);

struct Anchor {
  /// One of its values, near the mean: centring on it keeps whole numbers whole, and so keeps ties.
  double center;
  /// A typical distance from there, which one wild value does not move.
  double gap;
};

/// From the first few rows, which is enough for both.
Anchor anchor(const Column& column, const Moments& summary);

/// If wild cells make up nearly all of a column's deviation, the moments of the other cells.
/// `gap` is its anchor's. It may reorder the column.
std::optional<Moments> moments_without_wild(const Column& column, const Moments& summary,
                                            double gap, const FingerprintWeights& weights);

}  // namespace rpensemble::detail
