#pragma once

#include <span>

#include "ensemble/bases/base.hpp"
#include "ensemble/projection/coefficients.hpp"

namespace rpensemble::detail {

/// A block's winner, refitted on all rows.
struct Member {
  Key key = 0;
  std::vector<std::int32_t> features;
  float weight = 1;
  /// One lane of a FittedBatch.
  std::int32_t setting = 0;
  std::vector<float> map;
  std::vector<float> parameters;
  std::shared_ptr<FittedBase> custom;
  /// [input][probe]: the slope of the probability of the probe's own class.
  std::vector<float> sensitivities;
};

/// Up to a lane's worth of members, back in lanes. Spare lanes repeat the last with weight 0.
struct MemberBatch {
  MemberBatch() = default;
  MemberBatch(std::span<const Member> members, const Base& base);

  Draws draws;
  FittedBatch fitted;
  Buffer<float> weights;
};

Draws draws_of(std::span<const Member> members);

/// Training rows at which each member's sensitivity is measured.
constexpr Index kProbes = 32;

/// Member::sensitivities in lanes, for a batch fitted to the rows z. Central differences over a
/// standard deviation work for any base, even one whose probabilities are steps.
Buffer<float> measure_sensitivities(const Base& base, const FittedBatch& fitted,
                                    const SortedRows& sample, const float* z, BaseScratch& scratch);

}  // namespace rpensemble::detail
