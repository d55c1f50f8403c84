#pragma once

#include "bases/base.hpp"

namespace rpensemble::detail {

/// Member::sensitivities in lanes, for heads fitted to the rows z. Central differences over a
/// standard deviation work for any base, even one whose probabilities are steps.
Buffer<float> measure_sensitivities(const Base& base, const Heads& heads, const Sample& sample,
                                    const float* z, BaseScratch& scratch);

}  // namespace rpensemble::detail
