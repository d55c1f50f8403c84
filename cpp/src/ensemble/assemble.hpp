#pragma once

#include <map>
#include <vector>

#include "ensemble/ballots.hpp"
#include "ensemble/committee.hpp"

namespace rpensemble::detail {

/// A family, and the scaling of its features.
struct ScaledFamily {
  Family family;
  Scaling scaling = Scaling::standard;
  Taming taming;
};

struct Assembly {
  /// An ensemble for each family, in order.
  Committee committee;
  std::vector<TrainingVotes> votes;
};

/// Fits families on the same splits. Those with the same scaling share one copy of the rows.
/// Their projections are never shown, so their frames fold the remainder.
/// `scalers` holds a Scaler fitted to X for each scaling that they use.
Assembly assemble(const MatrixView& X, const std::map<Scaling, Scaler>& scalers,
                  const Problem& problem, const std::vector<ScaledFamily>& families, Job& job);

}  // namespace rpensemble::detail
