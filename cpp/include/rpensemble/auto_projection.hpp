// Many families of classifiers, each on its own preparation of the data, combined; nothing to tune.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rpensemble/projection_ensemble.hpp"
#include "rpensemble/training_data.hpp"

namespace rpensemble {

struct AutoProjectionOptions {
  /// Multiplies the number of blocks in every family.
  double effort = 1;
  ClassWeight class_weight;
  CrossValidation cv;
  std::uint64_t seed = 0;
  /// The model reads at most so many columns, which the fit chooses.
  std::optional<Index> max_features;
};

struct FamilyReport {
  std::string name;
  double error = 0;   ///< cross-fitted, of this family alone
  double weight = 0;  ///< its share of the combination; the weights sum to 1
};

/// NaN in X marks a missing value.
class AutoProjectionClassifier : public ProjectionEnsemble {
 public:
  explicit AutoProjectionClassifier(const Classifier& model);

  static AutoProjectionClassifier fit(const TrainingData& data,
                                      const AutoProjectionOptions& options = {},
                                      const Execution& execution = {});

  [[nodiscard]] const std::vector<FamilyReport>& families() const;
  /// Whether each column is among those chosen under max_features; without it, all are.
  [[nodiscard]] std::vector<bool> support() const;
};

}  // namespace rpensemble
