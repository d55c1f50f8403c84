// Independent standard normal entries.
#include "ensemble/projection/sampler.hpp"

namespace rpensemble::detail {
namespace {

Shape shape(Index d, Index /*n_active*/) { return {.d = d, .mixes = true}; }

}  // namespace

extern const Sampler kGaussian = {"gaussian", shape};

}  // namespace rpensemble::detail
