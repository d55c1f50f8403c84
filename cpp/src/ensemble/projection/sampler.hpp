// Kinds of projection. Each is one file in samplers/ and one line in sampler.cpp.
#pragma once

#include <span>
#include <string_view>

#include "ensemble/projection/feature_distribution.hpp"

namespace rpensemble::detail {

/// How a projection is made: choose some features, then mix them with normal coefficients.
struct Shape {
  Index d = 0;
  Index support = 0;  ///< the number of features chosen; 0 for all
  bool mixes = false;
  bool orthonormal = false;
};

/// Where a candidate stands among those of its fold.
struct Place {
  Key key;
  Index block;
  Index n_blocks;
  Index candidate;
};

struct Blocks {
  Index count;  ///< in each fold
  Index size;
};

struct Sampler {
  std::string_view name;
  Shape (*shape)(Index d, Index n_active);
  /// Fills in the support, if there is one.
  void (*choose)(const Place&, const FeatureDistribution&,
                 std::span<std::int32_t> features) = nullptr;
  /// Only for a sampler that lists its projections in place of drawing them: its own blocks.
  Blocks (*enumerate)(Blocks asked, Index d, Index n_features) = nullptr;
};

const Sampler& find_sampler(std::string_view name);

/// A support drawn from the distribution.
void choose_at_random(const Place& place, const FeatureDistribution& distribution,
                      std::span<std::int32_t> features);

}  // namespace rpensemble::detail
