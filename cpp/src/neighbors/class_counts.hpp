// The classes of the rows at each distinct point, and the count of their votes.
#pragma once

#include <span>
#include <vector>

#include "neighbors/searcher.hpp"

namespace rpensemble::detail {

/// Weights by rank, kept as running totals.
class RankWeights {
 public:
  RankWeights() = default;
  explicit RankWeights(const std::vector<double>& weights);

  Index size() const { return std::ssize(totals_) - 1; }
  double between(Index first, Index end) const {
    return totals_[std::min(end, size())] - totals_[first];
  }

 private:
  std::vector<double> totals_ = {0};
};

/// Rows tied in distance share the weight of the ranks that they fill.
class ClassCounts {
 public:
  ClassCounts() = default;
  ClassCounts(const DistinctPoints& points, std::span<const int> y, Index n_classes);

  std::int32_t point_of(Index row) const { return point_of_[row]; }

  /// Takes rows out of the vote, for cross-validation, or lets them back in.
  void set_voting(std::span<const std::int32_t> rows, bool voting);
  Voters voters() const {
    return {penalties_.empty() ? nullptr : penalties_.data(), classes_.data()};
  }

  /// votes[i][class] of the ks[i] nearest rows, for ascending ks.
  void count(const Nearest& nearest, std::span<const Index> ks, double* votes) const;
  /// votes[class] under weights by rank.
  void weigh(const Nearest& nearest, const RankWeights& weights, double* votes) const;

  /// If classes share the lead in `proba`, the first rows from rank k on that tell them apart raise
  /// one by a hair. Returns false if the nearest rows given do not settle it.
  bool break_tie(const Nearest& nearest, Index k, std::span<double> proba) const;

 private:
  /// The voting rows of one class at one point.
  struct ClassCount {
    std::int32_t label;
    std::int32_t size;
  };

  template <class Visit>
  void for_each_tie(const Nearest& nearest, const Visit& visit) const;
  void add(std::span<const Index> points, double weight_per_row, double* votes) const;
  std::span<const ClassCount> counts_at(Index point) const;

  Index n_classes_ = 0;
  /// Empty if every point has one entry.
  std::vector<std::int32_t> starts_;
  std::vector<ClassCount> counts_;
  std::vector<std::int32_t> point_of_;
  std::vector<std::int32_t> count_of_;
  std::vector<double> penalties_;
  std::vector<std::int32_t> classes_;
};

}  // namespace rpensemble::detail
