// Iterated search, after RaSE (Tian and Feng, 2021). Each split learns its own feature weights
// from its own training rows, so that held-out votes stay honest.
#include <algorithm>
#include <bit>

#include "ensemble/projection/lane_buffer.hpp"
#include "ensemble/remote.hpp"
#include "ensemble/search.hpp"

namespace rpensemble::detail {
namespace {

/// Families that screen alike share their tables.
struct AliasTables {
  std::vector<std::shared_ptr<const AliasTable>> by_split;
};

Round first_round(const EnsembleSettings& settings, const TrainingSet& set, Job& job) {
  const Index n_splits = set.problem.n_splits();
  Round round = {0, std::vector<FeatureDistribution>(n_splits, {set.features.n_features()})};
  if (settings.screening == Screening::none) return round;
  const auto make = [&] {
    AliasTables tables;
    for (Index split = 0; split < n_splits; ++split) {
      tables.by_split.push_back(std::make_shared<AliasTable>(
          set.screen(settings.screening, settings.screening_power, split, job)));
    }
    return tables;
  };
  const auto& tables = set.cache.get<AliasTables>(
      make, derive(std::bit_cast<Key>(settings.screening_power), settings.screening));
  for (Index split = 0; split < n_splits; ++split)
    round.distributions[split].first = tables.by_split[split];
  return round;
}

Round next_round(const Search& search, const Round& round, const std::vector<Winner>& winners) {
  Round next = {round.number + 1, round.distributions};
  for (FeatureDistribution& features : next.distributions) features.wins.emplace_back();
  Draws draws;
  for (Index block = 0; block < std::ssize(winners); ++block) {
    search.draw(round, block, winners[block].candidate, 0, draws);
    append(next.distributions[block % search.problem().n_splits()].wins.back(),
           std::span(draws.features).first(search.shape().support));
  }
  return next;
}

}  // namespace

Round run_rounds(const Search& search, const TrainingSet& set, SearchRecord& record, Job& job) {
  const Index n_rounds = search.settings().n_rounds;
  record.resize(n_rounds);
  // The record of a warm start may come from a file.
  const auto is_valid = [n_settings = search.base().n_settings()](const Winner& winner) {
    return winner.candidate >= 0 && winner.setting >= 0 && winner.setting < n_settings;
  };
  for (const auto& winners : record)
    require_stored(std::ranges::all_of(winners, is_valid), "record of the search");
  Round round = first_round(search.settings(), set, job);
  while (true) {
    std::vector<Winner>& winners = record[round.number];
    const bool last = round.number == n_rounds - 1;
    if (!search.settings().error) winners.resize(search.n_blocks());
    // Earlier rounds never grow: that would redraw the blocks that follow them.
    if (std::ssize(winners) < (last ? search.n_blocks() : search.problem().n_splits())) {
      append(winners, search_anywhere(search, round, std::ssize(winners), search.n_blocks(), job));
    }
    if (last) return round;
    round = next_round(search, round, winners);
  }
}

}  // namespace rpensemble::detail
