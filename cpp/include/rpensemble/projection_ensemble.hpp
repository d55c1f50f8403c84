#pragma once

#include <optional>
#include <vector>

#include "rpensemble/classifier.hpp"

namespace rpensemble {

/// Results on the training rows, from blocks, weights and thresholds that never saw their labels.
/// They are NaN for a row that no fold could hold out, and where nothing can be estimated.
struct CrossFit {
  Array<double> proba;  ///< training rows x classes
  double error = 0;     ///< an estimate of the test error
  double error_se = 0;
};

/// Why rows got their probabilities. With two classes there is one output, the log odds of class 1.
/// With more there is one for each class, its log probability less the mean of all.
struct Explanation {
  /// rows x features x outputs. Summed over the features and added to `base_values`, they give the
  /// row's outputs.
  Array<double> values;
  /// The mean outputs of the training rows.
  std::vector<double> base_values;
};

/// What RandomProjectionClassifier and AutoProjectionClassifier have in common.
class ProjectionEnsemble : public Classifier {
 public:
  /// How far the vote moves with a typical change in each feature; non-negative, summing to 1.
  [[nodiscard]] std::vector<double> feature_importances(const Execution& execution = {}) const;
  /// Empty if the fit made no folds.
  [[nodiscard]] const std::optional<CrossFit>& cross_fit() const;

  /// What the fit found that may be wrong with the table. They are not saved.
  [[nodiscard]] const std::vector<std::string>& notes() const;

  [[nodiscard]] Explanation explain(const MatrixView& X, const Execution& execution = {}) const;
  /// For each row, a p-value of the hypothesis that it comes from the population that was trained
  /// on. Small values mean "none of these classes". It needs a cross_fit.
  [[nodiscard]] std::vector<double> typicality(const MatrixView& X,
                                               const Execution& execution = {}) const;

 protected:
  using Classifier::Classifier;
};

}  // namespace rpensemble
