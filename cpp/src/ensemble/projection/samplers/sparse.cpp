// A Haar projection of a few features.
#include "ensemble/projection/sampler.hpp"

namespace rpensemble::detail {
namespace {

Shape sparse_shape(Index d, Index n_active) {
  return {.d = d, .support = n_active, .mixes = true, .orthonormal = true};
}

}  // namespace

extern const Sampler kSparse = {"sparse", sparse_shape, choose_at_random};

}  // namespace rpensemble::detail
