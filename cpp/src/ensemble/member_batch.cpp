#include "ensemble/member_batch.hpp"

#include <algorithm>

#include "ensemble/projection/lane_buffer.hpp"

namespace rpensemble::detail {

Draws draws_of(std::span<const Member> members) {
  Draws draws;
  for (Index lane = 0; lane < lanes(); ++lane) {
    const Member& member = members[std::min<Index>(lane, std::ssize(members) - 1)];
    draws.keys[lane] = member.key;
    append(draws.features, member.features);
  }
  return draws;
}

MemberBatch::MemberBatch(std::span<const Member> members, const Base& base)
    : draws(draws_of(members)), weights(lanes()) {
  const Index n_lanes = lanes();
  fitted.n_lanes = std::ssize(members);
  fitted.map.resize(members[0].map.size() * n_lanes);
  fitted.parameters.resize((members[0].parameters.size() + kernels::kSpareRows * base.n_inputs()) *
                           n_lanes);
  for (Index lane = 0; lane < n_lanes; ++lane) {
    const Member& member = members[std::min(lane, fitted.n_lanes - 1)];
    weights[lane] = lane < fitted.n_lanes ? member.weight : 0;
    fitted.settings[lane] = member.setting;
    fitted.custom.push_back(member.custom);
    write_lane(member.map, lane, fitted.map.data());
    write_lane(member.parameters, lane, fitted.parameters.data());
  }
}

}  // namespace rpensemble::detail
