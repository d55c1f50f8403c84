#include "learners/learner.hpp"

namespace rpensemble::detail {

RowMatrix PlainLearner::held_out_scores(const TrainingSet& set, Index split, Key key,
                                        Job& job) const {
  return set.score(*fit(set, split, key, job), set.problem.splits[split].test, job);
}

LearnerFit PlainLearner::cross_fit(const TrainingSet& set, Draw draw, Job& job) const {
  const Problem& problem = set.problem;
  const Index n_splits = problem.n_splits();
  // The fit to all rows goes first, so that what the splits share is made on all threads.
  LearnerFit result = {fit(set, n_splits, derive(draw.key, n_splits), job), HeldOut(problem)};
  if (!problem.cross_fitted()) return result;
  const Index cells =
      problem.n_rows() * (set.features.n_features() + std::ssize(problem.reference));
  job.for_each_in_order(
      n_splits, n_splits, static_cast<double>(n_splits * cells),
      [&](Index split, Index) { return held_out_scores(set, split, derive(draw.key, split), job); },
      [&](Index split, const RowMatrix& scores) {
        result.held_out.add(problem.splits[split].test, scores);
      });
  return result;
}

}  // namespace rpensemble::detail
