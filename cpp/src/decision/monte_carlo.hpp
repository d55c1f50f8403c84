#pragma once

#include <vector>

#include "decision/vote_rule.hpp"

namespace rpensemble::detail {

/// An estimate of how much more error n_blocks blocks make than infinitely many would (Theorem 2.1
/// of the thesis): over `rows`, the chance that sampling flips the vote, times what a flip costs.
/// `rule` has to be calibrated.
double monte_carlo_error(const std::vector<double>& shares, const Rows& rows, const VoteRule& rule,
                         Index n_blocks);

}  // namespace rpensemble::detail
