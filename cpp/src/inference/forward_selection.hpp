#pragma once

#include "data/labels.hpp"
#include "data/matrix.hpp"

namespace rpensemble::detail {

/// At most `most` columns, ascending, that are important and do not repeat each other.
Rows select_forward(const MatrixView& X, const Labels& labels,
                    const std::vector<double>& importances, Index most, Job& job);

}  // namespace rpensemble::detail
