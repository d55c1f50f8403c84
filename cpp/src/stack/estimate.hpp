// What the held-out scores say of the error of the model that is kept.
#pragma once

#include "rpensemble/projection_ensemble.hpp"
#include "stack/calibrator.hpp"

namespace rpensemble::detail {

struct Estimate {
  /// Of all the given rows, copies too.
  CrossFit cross_fit;
  /// The error of each family alone.
  std::vector<double> family_errors;
};

/// `whole` is the calibration on all rows.
Estimate estimate_error(const Calibrator& calibrator, const Calibration& whole,
                        const Response& response, Job& job);

}  // namespace rpensemble::detail
