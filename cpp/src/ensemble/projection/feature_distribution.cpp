#include "ensemble/projection/feature_distribution.hpp"

#include <algorithm>
#include <bit>

namespace rpensemble::detail {

AliasTable::AliasTable(const std::vector<double>& weights) : slots(weights.size()) {
  const Index p = std::ssize(weights);
  const double total = sum_of(weights);
  const double factor = static_cast<double>(p) / total;
  // Light slots are listed from the front, and heavy ones from the back.
  std::vector<std::int32_t> order(p + 1);
  Index n_light = 0;
  for (std::int32_t f = 0; f < p; ++f) {
    slots[f] = {total > 0 ? static_cast<float>(weights[f] * factor) : 1, f};
    order[n_light] = order[p - 1 - f + n_light] = f;
    n_light += slots[f].own_share < 1 ? 1 : 0;
  }
  // Each heavy slot tops up light ones until it is light itself, and is then next in line.
  Index light = 0;
  for (Index heavy = n_light; heavy < p; ++heavy) {
    const std::int32_t donor = order[heavy];
    double load = slots[donor].own_share;
    for (; load >= 1 && light < heavy; ++light) {
      slots[order[light]].alias = donor;
      load -= 1 - slots[order[light]].own_share;
    }
    slots[donor].own_share = static_cast<float>(load);
  }
}

namespace {

std::int32_t draw(const FeatureDistribution& from, Random& random) {
  constexpr double kEvenShare = 0.1;
  const double place = random.uniform();
  const auto slot = static_cast<std::int32_t>(place * static_cast<double>(from.n_features));
  if (!from.first && from.wins.empty()) return slot;
  const std::uint64_t bits = random.bits();
  if (static_cast<double>(bits >> 44) < kEvenShare * 0x1p20) return slot;
  const Index back = std::countr_zero(bits | std::uint64_t{1} << 43);
  if (back < std::ssize(from.wins)) {
    const auto& wins = from.wins[std::ssize(from.wins) - 1 - back];
    return wins[static_cast<Index>(place * static_cast<double>(wins.size()))];
  }
  if (!from.first) return slot;
  const AliasTable::Slot& entry = from.first->slots[slot];
  const std::int32_t aliased =
      place * static_cast<double>(from.n_features) - slot < entry.own_share ? 0 : 1;
  return slot + aliased * (entry.alias - slot);
}

}  // namespace

void FeatureDistribution::draw_distinct(Random random, std::span<std::int32_t> chosen) const {
  constexpr Index kFewEnoughToScan = 12;
  const Index count = std::ssize(chosen);
  if (count <= kFewEnoughToScan) {
    for (auto next = chosen.begin(); next != chosen.end();) {
      *next = draw(*this, random);
      if (std::find(chosen.begin(), next, *next) == next) ++next;
    }
    return;
  }
  std::vector<std::uint64_t> taken(n_features / 64 + 1);
  for (Index i = 0; i < count;) {
    const std::int32_t feature = chosen[i] = draw(*this, random);
    const std::uint64_t bit = std::uint64_t{1} << (feature % 64);
    i += (taken[feature / 64] & bit) == 0 ? 1 : 0;
    taken[feature / 64] |= bit;
  }
}

}  // namespace rpensemble::detail
