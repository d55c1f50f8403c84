// d of the features, as they are.
#include "ensemble/projection/sampler.hpp"

namespace rpensemble::detail {
namespace {

Shape axis_shape(Index d, Index /*n_active*/) { return {.d = d, .support = d}; }

}  // namespace

extern const Sampler kAxis = {"axis", axis_shape, choose_at_random};

}  // namespace rpensemble::detail
