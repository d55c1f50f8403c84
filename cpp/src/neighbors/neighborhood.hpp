#pragma once

#include <functional>
#include <vector>

#include "data/scaler.hpp"
#include "neighbors/class_counts.hpp"
#include "rpensemble/neighbors_classifier.hpp"
#include "study/study.hpp"
#include "support/votes.hpp"

namespace rpensemble::detail {

/// Labelled, scaled and indexed training rows: what both neighbour classifiers predict from.
struct Neighborhood {
  Neighborhood() = default;
  Neighborhood(const MatrixView& X, const Study& study, Scaling scaling,
               const ClassWeight& class_weight, Job& job);

  Index n_rows() const { return std::ssize(y); }
  Index n_classes() const { return std::ssize(costs); }

  /// Row-major scaled rows.
  std::vector<double> scaled(const MatrixView& X, Job& job) const;

  /// The same on demand. X has to outlive the result.
  Queries queries(const MatrixView& X) const;
  Neighbors kneighbors(const MatrixView& X, Index k, Job& job) const;
  /// Of each training row among the others.
  Neighbors kneighbors(Index k, Job& job) const;

  /// Writes the probabilities of each row of X, from the votes of its k_of(row) nearest rows, which
  /// count_votes(row, nearest, votes) gives. Where classes tie, the next nearest row decides.
  void classify(const MatrixView& X, const std::function<Index(Index)>& k_of, Index largest_k,
                const std::function<void(Index, const Nearest&, double*)>& count_votes,
                double* proba, Job& job) const;

  Neighborhood(const Record& record, Index n_columns, Index n_classes);
  Record record() const;

  Scaler scaler;
  /// The d of the formulas: constant and copied columns do not count.
  Index dimension = 0;
  std::vector<int> y;
  std::vector<double> costs;
  /// Models of format version 1 leave a tie to the first class.
  bool breaks_ties = true;
  NeighborIndex index;
  ClassCounts class_counts;

 private:
  /// Finds k_of(row) neighbours of each query, in parallel and in bounded memory.
  void search(const Queries& queries, const Voters& voters, const Searcher::Sizes& k_of,
              Index largest_k, const Searcher::Visit& visit, Job& job) const;
  void list_rows(const Nearest& nearest, Index k, Index skipped_row, double* distances,
                 Index* rows) const;
};

/// Whether stored values are small enough for their squared distances to stay finite.
bool are_coordinates(const std::vector<double>& values);

}  // namespace rpensemble::detail
