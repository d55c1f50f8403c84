#pragma once

#include "learners/problem.hpp"
#include "stack/stack.hpp"

namespace rpensemble::detail {

/// Sets stack.reference to the problem's reference rows, from X.
void keep_reference(Stack& stack, const MatrixView& X, const Problem& problem, bool ordered,
                    Job& job);

}  // namespace rpensemble::detail
