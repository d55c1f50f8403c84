#pragma once

#include "models/data_traits.hpp"
#include "stack/driver.hpp"

namespace rpensemble::detail {

struct AutoPlan : Plan {
  DataTraits traits;
};

/// The families of an AutoProjectionClassifier that suit these rows, sized for them. No label's
/// value matters, only how many rows and classes there are. Traits that are given replace those of
/// X.
AutoPlan plan_families(const MatrixView& X, const Problem& problem, double effort, Key seed,
                       Job& job, const std::optional<DataTraits>& traits = {});

}  // namespace rpensemble::detail
