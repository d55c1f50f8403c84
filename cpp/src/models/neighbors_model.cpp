#include "models/neighbors_model.hpp"

namespace rpensemble {
namespace {

const detail::NeighborsModel& neighbors_model(const detail::Model& model) {
  return static_cast<const detail::NeighborsModel&>(model);
}

}  // namespace

Neighbors NeighborsClassifier::kneighbors(const MatrixView& X, Index k,
                                          const Execution& execution) const {
  detail::Job job(execution);
  model().check_rows(X, job);
  return neighbors_model(model()).neighborhood.kneighbors(X, k, job);
}

Neighbors NeighborsClassifier::kneighbors(Index k, const Execution& execution) const {
  detail::Job job(execution);
  return neighbors_model(model()).neighborhood.kneighbors(k, job);
}

Index NeighborsClassifier::n_training_rows() const {
  return neighbors_model(model()).neighborhood.n_rows();
}

const TuningCurve& NeighborsClassifier::tuning_curve() const {
  return neighbors_model(model()).curve;
}

}  // namespace rpensemble
