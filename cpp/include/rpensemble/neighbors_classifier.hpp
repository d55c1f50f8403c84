#pragma once

#include <vector>

#include "rpensemble/classifier.hpp"

namespace rpensemble {

/// Rows x k, nearest first. Distances are Euclidean, between scaled rows.
struct Neighbors {
  Array<double> distances;
  Array<Index> rows;
};

/// The cross-validated error of each value tried; empty if nothing was tuned.
struct TuningCurve {
  std::vector<double> candidates;
  std::vector<double> errors;
  /// The rows scored: on large data, a subsample.
  Index n_held_out = 0;
};

/// What WeightedNeighborsClassifier and LocalNeighborsClassifier have in common.
class NeighborsClassifier : public Classifier {
 public:
  /// The k nearest training rows of each row of X.
  [[nodiscard]] Neighbors kneighbors(const MatrixView& X, Index k,
                                     const Execution& execution = {}) const;
  /// The k nearest other training rows of each training row.
  [[nodiscard]] Neighbors kneighbors(Index k, const Execution& execution = {}) const;
  [[nodiscard]] Index n_training_rows() const;
  [[nodiscard]] const TuningCurve& tuning_curve() const;

 protected:
  using Classifier::Classifier;
};

}  // namespace rpensemble
