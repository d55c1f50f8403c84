// Several families of projection ensembles, combined; nothing to tune.
#pragma once

#include <cstdint>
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
};

}  // namespace rpensemble
