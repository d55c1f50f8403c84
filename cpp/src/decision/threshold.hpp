#pragma once

#include <span>
#include <vector>

#include "data/folds.hpp"

namespace rpensemble::detail {

/// Class weights, summing to 1, under which the votes (all rows x classes) on `rows` cost least.
/// For two classes this is the thesis's rule (2.13); for more, it is applied class by class.
std::vector<double> empirical_vote_weights(const std::vector<double>& shares, const Rows& rows,
                                           const Labels& labels, std::span<const double> costs);

}  // namespace rpensemble::detail
