#pragma once

#include <memory>
#include <span>
#include <vector>

#include "support/random.hpp"

namespace rpensemble::detail {

/// Draws features in proportion to their weights, in constant time, by Walker's alias method.
struct AliasTable {
  /// Weights that are all 0 count as equal.
  explicit AliasTable(const std::vector<double>& weights);
  AliasTable() = default;

  struct Slot {
    float own_share;
    std::int32_t alias;
  };
  std::vector<Slot> slots;
};

/// How a round draws features. The first round uses some weights, and each later one an equal
/// mixture of the round before and the features that won in it. A tenth of the draws are even, so
/// that no feature is lost.
struct FeatureDistribution {
  /// Fills `chosen` without replacement.
  void draw_distinct(Random random, std::span<std::int32_t> chosen) const;

  Index n_features = 0;
  /// Null for equal weights.
  std::shared_ptr<const AliasTable> first;
  /// The features of each earlier round's winners.
  std::vector<std::vector<std::int32_t>> wins;
};

}  // namespace rpensemble::detail
