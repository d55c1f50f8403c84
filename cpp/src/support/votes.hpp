#pragma once

#include <algorithm>
#include <numeric>
#include <span>

#include "rpensemble/matrix_view.hpp"

namespace rpensemble::detail {

/// Votes this close, in relative terms, differ only by rounding.
constexpr double kVoteTolerance = 1e-12;

/// The first of the largest values.
inline Index first_largest(std::span<const double> values) {
  return std::ranges::max_element(values) - values.begin();
}

/// Scales non-negative votes to sum to 1. Leaders that differ only by rounding become equal.
inline void normalise_votes(std::span<double> votes) {
  const double lead = votes[first_largest(votes)];
  for (double& vote : votes) {
    if (!(lead > 0)) {
      vote = 1;
    } else if (vote > lead * (1 - kVoteTolerance)) {
      vote = lead;
    }
  }
  const double total = std::accumulate(votes.begin(), votes.end(), 0.0);
  for (double& vote : votes) vote /= total;
}

}  // namespace rpensemble::detail
