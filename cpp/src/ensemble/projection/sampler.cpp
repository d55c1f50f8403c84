#include "ensemble/projection/sampler.hpp"

#include "support/registry.hpp"

// clang-format off
#define RPENSEMBLE_SAMPLERS(entry) \
  entry(kHaar) \
  entry(kGaussian) \
  entry(kAxis) \
  entry(kSparse) \
  entry(kExhaustive)
// clang-format on

namespace rpensemble::detail {

RPENSEMBLE_REGISTRY(Sampler, RPENSEMBLE_SAMPLERS)

const Sampler& find_sampler(std::string_view name) {
  return find_named(kRegistry, "projection", name);
}

void choose_at_random(const Place& place, const FeatureDistribution& distribution,
                      std::span<std::int32_t> features) {
  distribution.draw_distinct(Random(derive(place.key, Stream::features)), features);
}

}  // namespace rpensemble::detail
