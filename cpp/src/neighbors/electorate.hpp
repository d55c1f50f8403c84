// Who votes at each site, and the count of their votes.
#pragma once

#include <span>
#include <vector>

#include "neighbors/neighbor_index.hpp"

namespace rpensemble::detail {

/// Weights by rank, kept as running totals.
class RankWeights {
 public:
  RankWeights() = default;
  explicit RankWeights(const std::vector<double>& weights);

  [[nodiscard]] Index size() const { return std::ssize(totals_) - 1; }
  [[nodiscard]] double between(Index first, Index end) const {
    return totals_[std::min(end, size())] - totals_[first];
  }

 private:
  std::vector<double> totals_ = {0};
};

/// Rows tied in distance share the weight of the ranks that they fill.
class Electorate {
 public:
  Electorate() = default;
  Electorate(const Sites& sites, std::span<const int> y, Index n_classes);

  [[nodiscard]] std::int32_t site_of(Index row) const { return site_of_[row]; }

  /// Takes rows out of the vote, for cross-validation, or lets them back in.
  void set_voting(std::span<const std::int32_t> rows, bool voting);
  /// For Searcher::search; null until some row has been taken out.
  [[nodiscard]] const double* penalties() const {
    return penalties_.empty() ? nullptr : penalties_.data();
  }

  /// votes[i][class] of the ks[i] nearest rows, for ascending ks.
  void count(const Nearest& nearest, std::span<const Index> ks, double* votes) const;
  /// votes[class] under weights by rank.
  void weigh(const Nearest& nearest, const RankWeights& weights, double* votes) const;

 private:
  /// The voting rows of one class at one site.
  struct Party {
    std::int32_t label;
    std::int32_t size;
  };

  template <class Visit>
  void for_each_tie(const Nearest& nearest, const Visit& visit) const;
  void add(std::span<const Index> sites, double weight_per_row, double* votes) const;
  [[nodiscard]] std::span<const Party> parties_at(Index site) const;

  Index n_classes_ = 0;
  /// Empty if every site has one party.
  std::vector<std::int32_t> starts_;
  std::vector<Party> parties_;
  std::vector<std::int32_t> site_of_;
  std::vector<std::int32_t> party_of_;
  std::vector<double> penalties_;
};

}  // namespace rpensemble::detail
