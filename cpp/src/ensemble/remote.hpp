// Searches on other machines. A request says all that a worker needs besides the data, and an
// answer holds only the winners' numbers, so that the fit that follows is the local one.
#pragma once

#include <vector>

#include "ensemble/search.hpp"

namespace rpensemble::detail {

/// Search::run, through Execution::remote_search if the job has one.
std::vector<Winner> search_anywhere(const Search& search, const Round& round, Index first,
                                    Index end, Job& job);

}  // namespace rpensemble::detail
