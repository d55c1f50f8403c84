// Cross-validation of neighbour rules. One search for each held-out row scores every candidate.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "neighbors/neighborhood.hpp"
#include "support/random.hpp"

namespace rpensemble::detail {

constexpr Index kGridSize = 40;
/// Up to this many rows the grids are the thesis's, whose cost grows as n^2.
constexpr Index kMostRowsForEvenGrid = 2000;

/// The largest size worth trying: `share` of the rows for small n, and growing as n^exponent above.
double largest_size(Index n, double share, double exponent);

/// Values from `low` to `high`: evenly spaced for small n, geometric above.
std::vector<double> make_grid(double low, double high, Index n);

/// The distinct whole numbers nearest to a grid.
std::vector<Index> whole_grid(Index low, Index high, Index n);

class Validation {
 public:
  /// The neighbours that a held-out row needs when n_train rows vote.
  using Reach = std::function<Index(Index row, Index n_train)>;
  /// For a held-out row, writes votes[candidate][class], and how many rows vote for each candidate.
  using CountVotes = std::function<void(const ClassCounts&, const Nearest&, Index row,
                                        Index n_train, double* votes, Index* sizes)>;

  /// Holds out fewer rows where a search for `largest_reach` neighbours of each is too dear.
  Validation(const Neighborhood& neighborhood, const Study& study, const CrossValidation& cv,
             Key seed, Index largest_reach);

  const std::vector<Split>& splits() const { return splits_; }
  /// All rows over the mean training size: 5/4 for five folds.
  double growth() const;

  /// The cost-weighted error rate of each candidate.
  TuningCurve score(std::vector<double> candidates, const Reach& reach,
                    const CountVotes& count_votes, Job& job) const;

 private:
  const Neighborhood& neighborhood_;
  Index largest_reach_;
  std::vector<Split> splits_;
};

/// The first candidate with the least error.
double best_candidate(const TuningCurve& curve);

/// The plug-in estimate of the best unweighted k, or nothing where the data do not give one.
std::optional<Index> plugin_k(const Neighborhood& neighborhood, const Study& study, Key seed,
                              Job& job);

}  // namespace rpensemble::detail
