#include "ensemble/packed.hpp"

#include <algorithm>

#include "kernels/lane_buffer.hpp"

namespace rpensemble::detail {

Draws draws_of(std::span<const Member> members) {
  Draws draws;
  for (Index lane = 0; lane < lanes(); ++lane) {
    const Member& member = members[std::min(lane, std::ssize(members) - 1)];
    draws.keys[lane] = member.key;
    draws.features.insert(draws.features.end(), member.features.begin(), member.features.end());
  }
  return draws;
}

Packed::Packed(std::span<const Member> members, const Base& base)
    : draws(draws_of(members)), weights(lanes()) {
  const Index n_lanes = lanes();
  heads.n_lanes = std::ssize(members);
  heads.map.resize(members[0].map.size() * n_lanes);
  heads.parameters.resize((members[0].parameters.size() + kernels::kSpareRows * base.n_inputs()) *
                          n_lanes);
  for (Index lane = 0; lane < n_lanes; ++lane) {
    const Member& member = members[std::min(lane, heads.n_lanes - 1)];
    weights[lane] = lane < heads.n_lanes ? member.weight : 0;
    heads.settings[lane] = member.setting;
    heads.custom.push_back(member.custom);
    write_lane(member.map, lane, heads.map.data());
    write_lane(member.parameters, lane, heads.parameters.data());
  }
}

std::span<const Member> batch_of(const Ensemble& ensemble, Index number) {
  const Index first = number * lanes();
  return std::span(ensemble.members)
      .subspan(first, std::min(lanes(), std::ssize(ensemble.members) - first));
}

Index n_batches(const Ensemble& ensemble) {
  return ceil_div(std::ssize(ensemble.members), lanes());
}

}  // namespace rpensemble::detail
