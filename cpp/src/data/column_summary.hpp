// Statistics of each column that hold over the whole range of doubles. NaN is passed over.
#pragma once

#include <array>
#include <vector>

#include "data/columns.hpp"
#include "data/outliers.hpp"
#include "rpensemble/training_data.hpp"

namespace rpensemble::detail {

/// The interquartile range of a standard normal distribution.
constexpr double kNormalQuartileRange = 1.349;

struct ColumnSummary {
  /// These three leave out the outliers. The standard deviation is over n, and is 0 if the column
  /// is constant up to rounding.
  double mean = 0;
  double deviation = 0;
  double skewness = 0;
  /// Only for Scaling::none: a value of the column near its mean. Centring on it keeps whole
  /// numbers whole, and so keeps ties.
  double anchor = 0;
  /// Only for Scaling::robust.
  double median = 0;
  double quartile_range = 0;
  Tail low;
  Tail high;
  Index n_gaps = 0;
  /// Two random combinations of the standardised values: copies of a column share them.
  std::array<double, 2> fingerprint = {};
};

std::vector<ColumnSummary> summarise_columns(const MatrixView& X, Scaling scaling, Job& job);

/// Whether most of some columns have a long upper tail, as counts and intensities do.
bool are_skewed(std::vector<double> skewnesses, Index n_rows);

/// For each column, the first one that it copies (itself, mostly), or -1 if it is constant.
/// Once scaled, a column in other units is a copy too.
Rows find_copied_columns(const std::vector<ColumnSummary>& summaries, Scaling scaling);

}  // namespace rpensemble::detail
