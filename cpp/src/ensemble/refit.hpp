// From winners to members: votes on the training rows, then a fit to all of them.
#pragma once

#include <vector>

#include "ensemble/ballots.hpp"
#include "ensemble/committee.hpp"
#include "ensemble/search.hpp"

namespace rpensemble::detail {

struct FittedFamily {
  Ensemble ensemble;
  /// Cross-fitted: from the blocks that held each row out. Otherwise the decisions from which the
  /// winners' errors were estimated.
  TrainingVotes votes;
};

/// The estimated error rate of each winner.
std::vector<double> winner_errors(const Search& search, const std::vector<Winner>& winners);

FittedFamily refit(const Search& search, const Round& round, const std::vector<Winner>& winners,
                   Job& job);

}  // namespace rpensemble::detail
