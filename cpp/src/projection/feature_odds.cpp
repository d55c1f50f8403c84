#include "projection/feature_odds.hpp"

#include <algorithm>
#include <numeric>

namespace rpensemble::detail {

FeatureOdds::FeatureOdds(Index n_features, const std::vector<double>& weights)
    : n_features_(n_features) {
  constexpr double kEvenShare = 0.1;
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (!(total > 0)) return;
  std::vector<double> loads(n_features);
  std::vector<std::int32_t> light;
  std::vector<std::int32_t> heavy;
  for (std::int32_t f = 0; f < n_features; ++f) {
    loads[f] = kEvenShare + (1 - kEvenShare) * weights[f] / total * static_cast<double>(n_features);
    (loads[f] < 1 ? light : heavy).push_back(f);
    slots_.push_back({1, f});
  }
  while (!light.empty() && !heavy.empty()) {
    const std::int32_t donor = heavy.back();
    slots_[light.back()] = {static_cast<float>(loads[light.back()]), donor};
    loads[donor] -= 1 - loads[light.back()];
    light.pop_back();
    if (loads[donor] < 1) {
      light.push_back(donor);
      heavy.pop_back();
    }
  }
}

std::int32_t FeatureOdds::draw(Random& random) const {
  const double place = random.uniform() * static_cast<double>(n_features_);
  const auto slot = static_cast<std::int32_t>(place);
  if (slots_.empty()) return slot;
  const std::int32_t aliased = place - slot < slots_[slot].own_share ? 0 : 1;
  return slot + aliased * (slots_[slot].alias - slot);
}

void FeatureOdds::draw_distinct(Random random, std::span<std::int32_t> chosen) const {
  constexpr Index kFewEnoughToScan = 12;
  const Index count = std::ssize(chosen);
  if (count <= kFewEnoughToScan) {
    for (auto next = chosen.begin(); next != chosen.end();) {
      *next = draw(random);
      if (std::find(chosen.begin(), next, *next) == next) ++next;
    }
    return;
  }
  std::vector<std::uint64_t> taken(n_features_ / 64 + 1);
  for (Index i = 0; i < count;) {
    const std::int32_t feature = chosen[i] = draw(random);
    const std::uint64_t bit = std::uint64_t{1} << (feature % 64);
    i += (taken[feature / 64] & bit) == 0 ? 1 : 0;
    taken[feature / 64] |= bit;
  }
}

}  // namespace rpensemble::detail
