// From winners to members: scores of the held-out rows, and then a fit to all rows.
#pragma once

#include "ensemble/ensemble.hpp"
#include "ensemble/search.hpp"

namespace rpensemble::detail {

/// `round` is the last of the record.
LearnerFit refit(const Search& search, const Round& round, SearchRecord record, Job& job);

}  // namespace rpensemble::detail
