// The projection ensemble as a learner. Its scorer is an Ensemble.
#pragma once

#include "ensemble/settings.hpp"
#include "learners/learner.hpp"

namespace rpensemble::detail {

/// With these very settings and their key. Without cross-fitting, its "held-out" scores are the
/// decisions from which the winners' errors were estimated.
SharedLearner ensemble_with(EnsembleSettings settings);

double bytes_to_fit(const EnsembleSettings& settings, Index n_rows);

}  // namespace rpensemble::detail
