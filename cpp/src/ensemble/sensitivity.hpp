#pragma once

#include "ensemble/bases/base.hpp"

namespace rpensemble::detail {

/// Training rows at which each member's sensitivity is measured.
constexpr Index kProbes = 32;

/// Member::sensitivities in lanes, for a batch fitted to the rows z. Central differences over a
/// standard deviation work for any base, even one whose probabilities are steps.
Buffer<float> measure_sensitivities(const Base& base, const FittedBatch& fitted,
                                    const SortedRows& sample, const float* z, BaseScratch& scratch);

}  // namespace rpensemble::detail
