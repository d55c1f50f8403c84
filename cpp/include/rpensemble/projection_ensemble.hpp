#pragma once

#include <optional>
#include <vector>

#include "rpensemble/classifier.hpp"

namespace rpensemble {

/// Results on the training rows, from blocks, weights and thresholds that never saw their labels.
struct CrossFit {
  std::vector<double> proba;  ///< training rows x classes
  double error = 0;           ///< an estimate of the test error
  double error_se = 0;
};

/// What RandomProjectionClassifier and AutoProjectionClassifier have in common.
class ProjectionEnsemble : public Classifier {
 public:
  /// How far the vote moves with a typical change in each feature; non-negative, summing to 1.
  [[nodiscard]] std::vector<double> feature_importances(const Execution& execution = {}) const;
  /// Empty if the fit made no folds.
  [[nodiscard]] const std::optional<CrossFit>& cross_fit() const;

 protected:
  using Classifier::Classifier;
};

}  // namespace rpensemble
