// The errors of projections that the caller supplies, as a search would estimate them.
#pragma once

#include <vector>

#include "ensemble/search.hpp"

namespace rpensemble::detail {

/// `projections` holds matrices of `d` rows, one under another, over all of the search's columns.
std::vector<double> errors_of_projections(const Search& search, const MatrixView& projections,
                                          Index d, Job& job);

}  // namespace rpensemble::detail
