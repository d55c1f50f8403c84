#include "neighbors/electorate.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace rpensemble::detail {

RankWeights::RankWeights(const std::vector<double>& weights) {
  std::partial_sum(weights.begin(), weights.end(), std::back_inserter(totals_));
}

Electorate::Electorate(const Sites& sites, std::span<const int> y, Index n_classes)
    : n_classes_(n_classes), starts_(1), site_of_(y.size()), party_of_(y.size()) {
  std::vector<std::int32_t> latest_party(n_classes, -1);
  for (std::int32_t site = 0; site < sites.size(); ++site) {
    for (const auto row : sites.rows_at(site)) {
      std::int32_t& party = latest_party[y[row]];
      if (party < starts_.back()) {
        party = static_cast<std::int32_t>(parties_.size());
        parties_.push_back({y[row], 0});
      }
      ++parties_[party].size;
      site_of_[row] = site;
      party_of_[row] = party;
    }
    starts_.push_back(static_cast<std::int32_t>(parties_.size()));
  }
  if (std::ssize(parties_) == sites.size()) starts_ = {};
}

std::span<const Electorate::Party> Electorate::parties_at(Index site) const {
  if (starts_.empty()) return {&parties_[site], 1};
  return std::span(parties_).subspan(starts_[site], starts_[site + 1] - starts_[site]);
}

void Electorate::set_voting(std::span<const std::int32_t> rows, bool voting) {
  penalties_.resize(round_up(std::ssize(parties_), kernels::kLeafSize));
  for (const auto row : rows) {
    parties_[party_of_[row]].size += voting ? 1 : -1;
    const bool deserted = std::ranges::all_of(parties_at(site_of_[row]),
                                              [](const Party& party) { return party.size == 0; });
    penalties_[site_of_[row]] = deserted ? std::numeric_limits<double>::infinity() : 0;
  }
}

/// Calls visit(sites, first rank, end rank) for each run of tied sites until it returns false.
template <class Visit>
void Electorate::for_each_tie(const Nearest& nearest, const Visit& visit) const {
  const Index n = std::ssize(nearest.sites);
  for (Index first = 0, rank = 0; first < n;) {
    const double reach = nearest.squared_distances[first] * kernels::kTieFactor;
    const Index first_rank = rank;
    Index end = first;
    do {
      for (const Party& party : parties_at(nearest.sites[end])) rank += party.size;
      ++end;
    } while (end < n && nearest.squared_distances[end] <= reach);
    if (!visit(nearest.sites.subspan(first, end - first), first_rank, rank)) return;
    first = end;
  }
}

void Electorate::add(std::span<const Index> sites, double weight_per_row, double* votes) const {
  for (const Index site : sites) {
    for (const Party& party : parties_at(site)) votes[party.label] += party.size * weight_per_row;
  }
}

void Electorate::count(const Nearest& nearest, std::span<const Index> ks, double* votes) const {
  // The last row of votes holds the running count until its own k is reached.
  const Index last = std::ssize(ks) - 1;
  double* running = votes + last * n_classes_;
  std::fill_n(running, n_classes_, 0.0);
  const auto copy_running = [&](Index i) {
    for (Index k = 0; k < n_classes_; ++k) votes[i * n_classes_ + k] = running[k];
  };
  Index next = 0;
  for_each_tie(nearest, [&](std::span<const Index> sites, Index first_rank, Index end_rank) {
    for (; next <= last && ks[next] <= end_rank; ++next) {
      copy_running(next);
      add(sites,
          static_cast<double>(ks[next] - first_rank) / static_cast<double>(end_rank - first_rank),
          votes + next * n_classes_);
    }
    if (next <= last) add(sites, 1, running);
    return next <= last;
  });
  // Fewer rows vote than were asked for.
  for (; next < last; ++next) copy_running(next);
}

void Electorate::weigh(const Nearest& nearest, const RankWeights& weights, double* votes) const {
  std::fill_n(votes, n_classes_, 0.0);
  for_each_tie(nearest, [&](std::span<const Index> sites, Index first_rank, Index end_rank) {
    const double weight = weights.between(first_rank, end_rank);
    const Index n_tied = end_rank - first_rank;
    add(sites, n_tied == 1 ? weight : weight / static_cast<double>(n_tied), votes);
    return end_rank < weights.size();
  });
}

}  // namespace rpensemble::detail
