// Iterated search, after RaSE (Tian and Feng, 2021). Each split learns its own feature weights
// from its own training rows, so that held-out votes stay honest.
#pragma once

#include <vector>

#include "ensemble/search.hpp"

namespace rpensemble::detail {

/// Completes the record, and returns the last round.
Round run_rounds(const Search& search, const TrainingSet& set, SearchRecord& record, Job& job);

}  // namespace rpensemble::detail
