#pragma once

#include <vector>

#include "stack/calibrator.hpp"

namespace rpensemble::detail {

/// An estimate of how much more error n_blocks blocks make than infinitely many would (Theorem 2.1
/// of the thesis): over the covered rows, the chance that sampling flips the vote, times what a
/// flip costs. `family` has to be one that votes.
double monte_carlo_error(const Calibrator& calibrator, Index family, const HeldOut& votes,
                         Index n_blocks, Job& job);

}  // namespace rpensemble::detail
