// What the training values, but not the labels, say about how to prepare them.
#pragma once

#include "data/scaler.hpp"

namespace rpensemble::detail {

struct DataTraits {
  /// `scaler` has the columns that count.
  DataTraits(const MatrixView& X, const std::vector<ColumnSummary>& summaries, const Scaler& scaler,
             Job& job);

  /// Some of those columns have gaps.
  bool has_gaps = false;
  bool non_negative = true;
  /// Most columns have a long upper tail, as counts and intensities do.
  bool skewed = false;
  /// The cells of a row rise and fall together, as with a sample's depth, dilution or gain.
  bool rows_vary_in_level = false;
  /// Neighbouring columns are alike, as in a spectrum.
  bool ordered = false;
};

}  // namespace rpensemble::detail
