#include "models/neighbors_model.hpp"

namespace rpensemble {
namespace {

const detail::NeighborsModel& state(const detail::Model& model) {
  return static_cast<const detail::NeighborsModel&>(model);
}

}  // namespace

Neighbors NeighborsClassifier::kneighbors(const MatrixView& X, Index k,
                                          const Execution& execution) const {
  detail::Job job(execution);
  model().check_rows(X, job);
  return state(model()).neighborhood.kneighbors(X, k, job);
}

Neighbors NeighborsClassifier::kneighbors(Index k, const Execution& execution) const {
  detail::Job job(execution);
  return state(model()).neighborhood.kneighbors(k, job);
}

Index NeighborsClassifier::n_training_rows() const { return state(model()).neighborhood.n_rows(); }

const TuningCurve& NeighborsClassifier::tuning_curve() const { return state(model()).curve; }

}  // namespace rpensemble
