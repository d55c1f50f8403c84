// Learners and their scorers by name.
#pragma once

#include "learners/learner.hpp"

namespace rpensemble::detail {

/// All that it takes to make a learner, here or on a worker.
struct LearnerChoice {
  template <class Archive>
  void serialize(Archive& archive) {
    archive(kind, settings);
  }

  std::string kind;
  Settings::Values settings;
};

SharedLearner make_learner(const LearnerChoice& choice);
SharedScorer read_scorer(const Record& record, const ScorerShape& shape);

}  // namespace rpensemble::detail
