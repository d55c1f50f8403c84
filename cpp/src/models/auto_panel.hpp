#pragma once

#include "models/auto_fit.hpp"

namespace rpensemble::detail {

/// Chooses options.max_features columns, and fits the families to them. Their held-out scores come
/// from a panel that each split chooses anew, so the calibration and the estimate pay for the
/// choice.
AutoFit fit_panel(const MatrixView& X, const Problem& problem, const AutoProjectionOptions& options,
                  Job& job);

}  // namespace rpensemble::detail
