#pragma once

#include "models/data_traits.hpp"
#include "stack/driver.hpp"

namespace rpensemble::detail {

struct AutoPlan : Plan {
  bool ordered = false;
};

/// The families of an AutoProjectionClassifier that suit these rows, sized for them. No label's
/// value matters, only how many rows and classes there are.
AutoPlan plan_families(const MatrixView& X, const Problem& problem, double effort, Key seed,
                       Job& job);

}  // namespace rpensemble::detail
