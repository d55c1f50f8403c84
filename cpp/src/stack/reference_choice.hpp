#pragma once

#include "data/distinct_rows.hpp"
#include "stack/stack.hpp"

namespace rpensemble::detail {

/// Sets stack.reference to the problem's reference rows, from X.
void keep_reference(Stack& stack, const MatrixView& X, const Problem& problem,
                    const DistinctRows& rows, bool ordered, Job& job);

/// Sets problem.reference to at most about so many rows.
void choose_reference(Problem& problem, Index most, Key seed);

}  // namespace rpensemble::detail
