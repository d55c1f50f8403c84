#pragma once

#include <vector>

#include "stack/predictor.hpp"

namespace rpensemble::detail {

/// Shapley values as columns x outputs, for a dense row. From each background, the
/// columns take the row's values in one random order and in its reverse. That costs two predictions
/// for each column and background, so it suits only short rows.
std::vector<double> sample_shapley_values(const Predictor& predictor, const MatrixView& row,
                                          const MatrixView& backgrounds, Job& job);

}  // namespace rpensemble::detail
