// A learner fits rows and labels, and gives scores. Besides the projection ensemble, each is one
// file in kinds/ and one line in format/schema.hpp.
#pragma once

#include <string_view>

#include "learners/scorer.hpp"
#include "learners/training_set.hpp"

namespace rpensemble::detail {

struct LearnerFit {
  /// Fitted to all rows.
  SharedScorer scorer;
  /// Of each split's test rows, from a fit to its training rows.
  HeldOut held_out;
};

/// What the learners in kinds/ can be told. Each reads the fields that concern it.
struct LearnerSettings {
  /// A ridge penalty, in units of a row's mean squared length.
  double penalty = 0;
  /// Features are weighted by this power of their one-feature statistic.
  double screening_power = 0;
  /// They are also weighted by their squared coefficients in a first, plain fit.
  bool reweights = false;
  /// A kernel falls by this many powers of e at the median distance between rows.
  double decay = 0;
  /// It falls with the distance, not with its square.
  bool exponential = false;
};

LearnerFit fit_learner(std::string_view kind, const TrainingSet& set,
                       const LearnerSettings& settings, Job& job);
/// Null if the record is of none of these kinds.
SharedScorer read_scorer(const Record& record, const ScorerShape& shape);

}  // namespace rpensemble::detail
