#include "ensemble/rounds.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ensemble/remote.hpp"
#include "kernels/lane_buffer.hpp"

namespace rpensemble::detail {
namespace {

using Weights = std::vector<std::vector<double>>;

Weights screen_features(const Search& search, Job& job) {
  const Problem& problem = search.problem();
  const Family& family = search.family();
  Weights weights(problem.n_splits());
  if (family.screening == Screening::none) return weights;

  const Index p = search.design().n_features();
  const Index n_lanes = lanes();
  const Index entry = family.screening == Screening::means ? 0 : n_lanes;
  std::vector<SearchScratch> scratches(job.n_threads());
  const auto screen_split = [&](Index split, Index thread) {
    Draws& draws = scratches[thread].draws;
    Design::Scratch& scratch = scratches[thread].design;
    const Layout layout({problem.splits[split].train, {}}, problem.labels, problem.costs);
    alignas(64) std::array<float, 2 * kernels::kMaxLanes> statistics = {};
    draws.features.resize(n_lanes);
    for (Index first = 0; first < p; first += n_lanes) {
      if (first % 1024 == 0) job.checkpoint();
      for (Index lane = 0; lane < n_lanes; ++lane) {
        draws.features[lane] = static_cast<std::int32_t>(std::min(first + lane, p - 1));
      }
      const float* z = search.design().project({.d = 1, .support = 1}, draws, layout, 0, scratch);
      kernels::active().screen(z, layout.on_training_rows(false), statistics.data());
      for (Index lane = 0; lane < std::min(n_lanes, p - first); ++lane) {
        weights[split].push_back(std::pow(statistics[entry + lane], family.screening_power));
      }
    }
  };
  job.for_each(problem.n_splits(),
               static_cast<double>(problem.n_splits() * p * problem.labels.n_rows()) / 4,
               screen_split);
  return weights;
}

/// An equal mixture of a round's weights and the frequencies with which features won in it.
Weights mix_with_wins(const Search& search, const Round& round,
                      const std::vector<Winner>& winners) {
  const Index p = search.design().n_features();
  const Index n_splits = search.problem().n_splits();
  const Index support = search.shape().support;
  Weights weights = round.weights;
  for (auto& own : weights) {
    const double total = std::accumulate(own.begin(), own.end(), 0.0);
    own.resize(p);
    for (double& weight : own) weight = total > 0 ? weight / total : 1 / static_cast<double>(p);
  }
  Draws draws;
  for (Index block = 0; block < std::ssize(winners); ++block) {
    search.draw(round, block, winners[block].candidate, 0, draws);
    const Index split = block % n_splits;
    const Index n_wins = ceil_div(std::ssize(winners) - split, n_splits) * support;
    for (Index j = 0; j < support; ++j) {
      weights[split][draws.features[j]] += 1 / static_cast<double>(n_wins);
    }
  }
  return weights;
}

}  // namespace

Round run_rounds(const Search& search, SearchRecord& record, Job& job) {
  const Index p = search.design().n_features();
  const Index n_rounds = search.family().n_rounds;
  record.resize(n_rounds);
  // The record of a warm start may come from a file.
  for (const auto& winners : record) {
    require_stored(std::ranges::all_of(winners,
                                       [&](const Winner& winner) {
                                         return winner.candidate >= 0 && winner.setting >= 0 &&
                                                winner.setting < search.base().n_settings();
                                       }),
                   "record of the search");
  }
  Round round(0, screen_features(search, job), p);
  while (true) {
    std::vector<Winner>& winners = record[round.number];
    const bool last = round.number == n_rounds - 1;
    // Earlier rounds never grow: that would redraw the blocks that follow them.
    if ((last || winners.empty()) && std::ssize(winners) < search.n_blocks()) {
      const auto more = search_anywhere(search, round, std::ssize(winners), search.n_blocks(), job);
      winners.insert(winners.end(), more.begin(), more.end());
    }
    if (last) return round;
    round = Round(round.number + 1, mix_with_wins(search, round, winners), p);
  }
}

}  // namespace rpensemble::detail
