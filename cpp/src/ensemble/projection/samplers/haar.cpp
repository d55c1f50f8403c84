// Uniform over all projections with orthonormal rows.
#include "ensemble/projection/sampler.hpp"

namespace rpensemble::detail {
namespace {

Shape haar_shape(Index d, Index /*n_active*/) {
  return {.d = d, .mixes = true, .orthonormal = true};
}

}  // namespace

extern const Sampler kHaar = {"haar", haar_shape};

}  // namespace rpensemble::detail
