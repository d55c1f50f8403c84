#pragma once

#include "learners/problem.hpp"
#include "learners/scorer.hpp"
#include "transform/features.hpp"

namespace rpensemble::detail {

/// A one-feature likelihood-ratio statistic against no difference between the levels.
enum class Screening : std::uint8_t { none, means, means_and_variances };

/// Features with their outcome and splits: what a learner is fitted to. Both have to outlive it.
class TrainingSet {
 public:
  TrainingSet(const Features& rows, const Problem& task) : features(rows), problem(task) {}

  /// The training rows of a split, or for n_splits all rows.
  Rows training_rows(Index split) const;
  /// The statistic of each feature on those rows, to a power.
  std::vector<double> screen(Screening statistic, double power, Index split, Job& job) const;
  /// The mean products of the reference rows with each other, made once for the features.
  const RowMatrix& reference_gram(Job& job) const;
  const ReferenceFeatures& reference_features(Job& job) const;
  ScorerShape shape() const {
    return {features.n_features(), problem.n_outputs(), std::ssize(problem.reference)};
  }
  /// What a scorer makes of some rows.
  RowMatrix score(const Scorer& scorer, const Rows& rows, Job& job) const;

  const Features& features;
  const Problem& problem;
  /// What learners derive from both.
  Cache cache;

 private:
  /// [means, both][split][feature]
  Once<LargeArray<float>> statistics_;
};

}  // namespace rpensemble::detail
