#include "models/ensemble_model.hpp"

#include "ensemble/inspection.hpp"

namespace rpensemble {
namespace detail {

std::shared_ptr<const Predictor> EnsembleModel::predictor(Job& job) const {
  std::unique_lock lock(cache_.mutex);
  if (cache_.predictor) return cache_.predictor;
  // Not built under the lock: a thread waiting there could not be cancelled.
  lock.unlock();
  auto built = std::make_shared<const Predictor>(committee, job);
  lock.lock();
  return cache_.predictor = std::move(built);
}

void EnsembleModel::read_committee(Reader& archive) {
  archive(committee, cross_fit);
  committee.validate(n_features, n_classes);
  require_stored(!cross_fit || std::ssize(cross_fit->proba) == committee.n_rows() * n_classes,
                 "cross-fitted probabilities");
}

}  // namespace detail

std::vector<double> ProjectionEnsemble::feature_importances(const Execution& execution) const {
  const auto& own = static_cast<const detail::EnsembleModel&>(model());
  const std::vector<double> shares = own.ensemble_shares();
  detail::Job job(execution);
  std::vector<double> result(n_features());
  for (Index m = 0; m < std::ssize(shares); ++m) {
    const detail::Ensemble& ensemble = own.committee.ensembles[m];
    const auto part =
        detail::column_importances(ensemble, own.committee.frames[ensemble.frame], job);
    for (Index j = 0; j < n_features(); ++j) result[j] += shares[m] * part[j];
  }
  return result;
}

const std::optional<CrossFit>& ProjectionEnsemble::cross_fit() const {
  return static_cast<const detail::EnsembleModel&>(model()).cross_fit;
}

}  // namespace rpensemble
