#pragma once

#include "stack/calibrator.hpp"
#include "stack/stack.hpp"

namespace rpensemble::detail {

/// An estimate of how much more error n_blocks blocks make than infinitely many would (Theorem 2.1
/// of the thesis): over the covered rows, the chance that sampling flips the vote, times what a
/// flip costs. The family has to be one that votes.
double monte_carlo_error(const Problem& problem, const FamilyFit& fit, Index n_blocks, Job& job);

/// A held-out row hears only the blocks of its own splits, so its vote is noisier than a new row's.
/// This takes what that costs off the error. docs/benchmarks.md shows what it gains.
void allow_for_unheard_blocks(const Problem& problem, const FamilyFit& fit, Stack& stack);

}  // namespace rpensemble::detail
