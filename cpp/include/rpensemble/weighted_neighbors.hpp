// Nearest neighbours with a weight for each rank (Samworth, 2012).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rpensemble/neighbors_classifier.hpp"
#include "rpensemble/training_data.hpp"

namespace rpensemble {

enum class NeighborsTuning : std::uint8_t { cross_validation, plugin };

struct WeightedNeighborsOptions {
  /// "optimal", "uniform", "bagged", "subsampled", "geometric" or "higher_order".
  std::string weights = "optimal";
  /// If given, the weight of each rank; it replaces `weights` and `n_neighbors`.
  std::vector<double> rank_weights;
  /// The unweighted k from which the scheme's size follows; for "higher_order", the size itself.
  std::optional<Index> n_neighbors;
  /// How n_neighbors is chosen if it is not given.
  NeighborsTuning tuning = NeighborsTuning::cross_validation;
  /// For "higher_order": from 1 to 4.
  Index order = 2;
  Scaling scaling = Scaling::standard;
  ClassWeight class_weight;
  CrossValidation cv;
  std::uint64_t seed = 0;
};

class WeightedNeighborsClassifier : public NeighborsClassifier {
 public:
  explicit WeightedNeighborsClassifier(const Classifier& model);

  static WeightedNeighborsClassifier fit(const TrainingData& data,
                                         const WeightedNeighborsOptions& options = {},
                                         const Execution& execution = {});

  [[nodiscard]] Index n_neighbors() const;
  /// By rank, summing to 1.
  [[nodiscard]] const std::vector<double>& weights() const;
};

}  // namespace rpensemble
