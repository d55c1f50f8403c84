// Independent standard normal entries.
#include "ensemble/projection/sampler.hpp"

namespace rpensemble::detail {
namespace {

Shape gaussian_shape(Index d, Index /*n_active*/) { return {.d = d, .mixes = true}; }

}  // namespace

extern const Sampler kGaussian = {"gaussian", gaussian_shape};

}  // namespace rpensemble::detail
