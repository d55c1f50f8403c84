#pragma once

#include <string>
#include <vector>

#include "ensemble/assemble.hpp"

namespace rpensemble::detail {

struct Budget {
  Index n_rows;
  /// The fewest that a split trains on.
  Index n_fold_rows;
  Index n_features;
  Index n_classes;
  /// Dense projections of a large sparse matrix would cost far more than the matrix does.
  bool axis_only;
  double effort;
};

/// The families of an AutoProjectionClassifier, sized for the data.
std::vector<ScaledFamily> plan_families(const Budget& budget, Key seed);

/// Such as "axis qda d=3, standard, selected".
std::string describe(const ScaledFamily& family);

}  // namespace rpensemble::detail
