#pragma once

#include <span>

#include "ensemble/committee.hpp"
#include "projection/coefficients.hpp"

namespace rpensemble::detail {

/// Up to a lane's worth of members, back in lanes. Spare lanes repeat the last with weight 0.
struct Packed {
  Packed() = default;
  Packed(std::span<const Member> members, const Base& base);

  Draws draws;
  Heads heads;
  Buffer<float> weights;
};

Draws draws_of(std::span<const Member> members);

/// Batch `number` of an ensemble's members.
std::span<const Member> batch_of(const Ensemble& ensemble, Index number);
Index n_batches(const Ensemble& ensemble);

}  // namespace rpensemble::detail
