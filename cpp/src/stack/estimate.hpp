// What the held-out scores say of the error of the model that is kept. docs/methods.md explains the
// two corrections.
#pragma once

#include <vector>

#include "data/distinct_rows.hpp"
#include "rpensemble/projection_ensemble.hpp"
#include "stack/calibrator.hpp"

namespace rpensemble::detail {

struct Estimate {
  /// Of all the rows, copies too.
  CrossFit cross_fit;
  /// The error of each family alone.
  std::vector<double> family_errors;
};

/// `whole` is the calibration on all rows, and `costs` multiply the probabilities.
Estimate estimate_error(const Calibrator& calibrator, const Calibration& whole,
                        const DistinctRows& rows, const std::vector<double>& costs, Job& job);

/// Turns log scores into probabilities, multiplied by the costs, in place.
void to_probabilities(std::span<double> scores, std::span<const double> costs);

}  // namespace rpensemble::detail
