#pragma once

#include <span>
#include <vector>

#include "support/random.hpp"

namespace rpensemble::detail {

/// A distribution over features, drawn from in constant time by Walker's alias method.
class FeatureOdds {
 public:
  /// No weights means equal ones. A tenth of the mass is spread evenly, so that no feature is lost.
  FeatureOdds(Index n_features, const std::vector<double>& weights);

  [[nodiscard]] Index n_features() const { return n_features_; }
  /// Fills `chosen` without replacement.
  void draw_distinct(Random random, std::span<std::int32_t> chosen) const;

 private:
  struct Slot {
    float own_share;
    std::int32_t alias;
  };

  [[nodiscard]] std::int32_t draw(Random& random) const;

  Index n_features_;
  std::vector<Slot> slots_;
};

}  // namespace rpensemble::detail
