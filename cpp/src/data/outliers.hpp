// Which cells of a column are outliers, and what takes their place. docs/methods.md has the rule.
#pragma once

#include <array>

#include "data/columns.hpp"

namespace rpensemble::detail {

/// A cell is an outlier if it lies this many times as far from the median as the others do.
constexpr double kOutlierRatio = 8;

/// One end of a column.
struct Tail {
  double edge = 0;  ///< the furthest cell that is no outlier
  double nearest_outlier = 0;
  Index n_outliers = 0;
  double furthest_outlier = 0;
};

/// Whether values that span this range differ only by the rounding of the narrowest floating-point
/// type that holds them.
bool is_rounding_noise(std::span<const double> values, double lowest, double highest);

/// Whether the moments of n cells leave room for an outlier, where the lowest and highest values
/// each occur once. `furthest` is the largest distance from the mean, in standard deviations.
bool may_have_outliers(Index n, double kurtosis, double furthest);

/// The low and the high tail of a sorted column that varies.
std::array<Tail, 2> find_tails(const Column& sorted);

/// A value beyond `fence` is replaced by `value`. Both are in standard deviations from the mean.
struct Limit {
  double fence;
  double value;
  /// The furthest outlier goes so much further out than the nearest, and those between them by
  /// their logarithms.
  double rise = 0;
};

Limit limit_of(const Tail& tail, double mean, double deviation, Index n_rows);

}  // namespace rpensemble::detail
