#include "ensemble/projection/sampler.hpp"

#include "support/registry.hpp"

// clang-format off
#define RPENSEMBLE_SAMPLERS(entry) \
  entry(Sampler, kHaar) \
  entry(Sampler, kGaussian) \
  entry(Sampler, kAxis) \
  entry(Sampler, kSparse) \
  entry(Sampler, kExhaustive)
// clang-format on

namespace rpensemble::detail {

RPENSEMBLE_REGISTRY(kSamplers, RPENSEMBLE_SAMPLERS)

const Sampler& find_sampler(std::string_view name) {
  return find_named(kSamplers, "projection", name);
}

void choose_at_random(const Place& place, const FeatureDistribution& distribution,
                      std::span<std::int32_t> features) {
  distribution.draw_distinct(Random(derive(place.key, Stream::features)), features);
}

}  // namespace rpensemble::detail
