#pragma once

#include "study/study.hpp"

namespace rpensemble::detail {

/// At most `most` columns, ascending, that are important and do not repeat each other.
Rows select_forward(const MatrixView& X, const Study& study, const Rows& rows,
                    const std::vector<double>& importances, Index most, Job& job);

}  // namespace rpensemble::detail
