// Successive halving (Jamieson and Talwalkar, 2016) for a base whose cost grows faster than its
// rows: a block's candidates are compared on a sample, and only the leaders go on to a larger one.
// Where the base can bound a loss cheaply, only the candidates that may still win are scored
// exactly on all the rows.
#pragma once

#include <vector>

#include "ensemble/search.hpp"

namespace rpensemble::detail {

/// The winners of blocks [first, end): by a race where that saves time, and otherwise by
/// Search::run. Either way, a winner's loss is that on all of its split's rows.
std::vector<Winner> find_winners(const Search& search, const Round& round, Index first, Index end,
                                 Job& job);

}  // namespace rpensemble::detail
