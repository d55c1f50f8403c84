// Nearest neighbours with fewer voters where the data are sparse (Cannings, 2015, chapter 3).
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "rpensemble/neighbors_classifier.hpp"
#include "rpensemble/training_data.hpp"

namespace rpensemble {

/// The density of the features at each unscaled row, up to a constant. Only the thread that
/// called the library calls it.
using Density = std::function<std::vector<double>(const MatrixView& X)>;

struct LocalNeighborsOptions {
  /// The true density. Without it, a kernel estimate is made.
  Density density;
  /// The supremum of `density`; by default its largest value on the rows given to fit.
  std::optional<double> density_max;
  /// Rows for the kernel estimate; by default the training rows.
  std::optional<MatrixView> unlabeled;
  /// B in k(x) = B (n f(x) / sup f)^(4 / (d + 4)); cross-validated by default.
  std::optional<double> k_scale;
  Scaling scaling = Scaling::standard;
  ClassWeight class_weight;
  CrossValidation cv;
  std::uint64_t seed = 0;
};

class LocalNeighborsClassifier : public NeighborsClassifier {
 public:
  explicit LocalNeighborsClassifier(const Classifier& model);

  static LocalNeighborsClassifier fit(const TrainingData& data,
                                      const LocalNeighborsOptions& options = {},
                                      const Execution& execution = {});

  [[nodiscard]] double k_scale() const;
  /// The number of neighbours that vote for each row.
  [[nodiscard]] std::vector<Index> local_k(const MatrixView& X,
                                           const Execution& execution = {}) const;
  /// No file can hold a density function: hand it back after deserialize.
  [[nodiscard]] LocalNeighborsClassifier with_density(Density density) const;
};

}  // namespace rpensemble
