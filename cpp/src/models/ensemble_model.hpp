#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "ensemble/predictor.hpp"
#include "models/model.hpp"
#include "rpensemble/projection_ensemble.hpp"

namespace rpensemble {

template <class Archive>
void serialize(Archive& archive, CrossFit& fit) {
  archive(fit.proba, fit.error, fit.error_se);
}

namespace detail {

/// The state behind a ProjectionEnsemble.
class EnsembleModel : public Model {
 public:
  /// How much each ensemble counts in the feature importances; the shares sum to 1.
  [[nodiscard]] virtual std::vector<double> ensemble_shares() const = 0;

  /// Made at the first prediction, so that a model that is only saved or inspected stays small.
  [[nodiscard]] std::shared_ptr<const Predictor> predictor(Job& job) const;

  Committee committee;
  std::optional<CrossFit> cross_fit;

 protected:
  void read_committee(Reader& archive);
  void write_committee(Writer& archive) const { archive(committee, cross_fit); }

 private:
  /// A copy of the model starts without one, since a predictor points into its committee.
  struct Cache {
    Cache() = default;
    Cache(const Cache& /*other*/) {}
    Cache& operator=(const Cache&) = delete;

    std::mutex mutex;
    std::shared_ptr<const Predictor> predictor;
  };

  mutable Cache cache_;
};

}  // namespace detail
}  // namespace rpensemble
