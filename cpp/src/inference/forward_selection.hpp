#pragma once

#include "data/depth.hpp"
#include "study/study.hpp"

namespace rpensemble::detail {

/// At most `most` columns, ascending, that are important and do not repeat each other.
/// If X was divided by a depth, the panel will have only its own columns to measure that by.
Rows select_forward(const MatrixView& X, const Study& study, const Rows& rows,
                    std::vector<double> importances, Index most, const std::optional<Depth>& depth,
                    Job& job);

}  // namespace rpensemble::detail
