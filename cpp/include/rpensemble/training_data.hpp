#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "rpensemble/matrix_view.hpp"

namespace rpensemble {

/// Labelled rows. Classes are numbered from 0, and each needs at least one row.
struct TrainingData {
  TrainingData(const MatrixView& features, std::vector<int> labels)
      : X(features), y(std::move(labels)) {}

  MatrixView X;
  std::vector<int> y;
  /// Optional: rows with one value, such as one subject's, never vouch for each other.
  std::vector<int> groups;
  /// Optional: kept in the model, and used in error messages.
  std::vector<std::string> class_names;
  std::vector<std::string> feature_names;
};

/// The row numbers of one cross-validation split.
struct Split {
  std::vector<std::int32_t> train;
  std::vector<std::int32_t> test;
};

struct CrossValidation {
  /// Stratified folds that keep groups whole; fewer where there are too few rows or groups.
  Index n_folds = 5;
  /// If given, these replace the folds.
  std::vector<Split> splits;
};

/// The cost of misclassifying each class. By default all are equal.
struct ClassWeight {
  /// Costs inversely proportional to the class sizes.
  bool balanced = false;
  std::vector<double> costs;
};

/// How each feature is scaled before use.
enum class Scaling : std::uint8_t {
  none,
  standard,  ///< by its mean and standard deviation
  robust,    ///< by its median and interquartile range
};

}  // namespace rpensemble
