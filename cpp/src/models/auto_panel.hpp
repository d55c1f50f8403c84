#pragma once

#include "models/auto_fit.hpp"

namespace rpensemble::detail {

/// Chooses options.max_features columns, and fits the families to them. Their held-out scores come
/// from a panel that each split chooses anew, so the calibration and the estimate pay for the
/// choice.
AutoFit fit_panel(const MatrixView& X, const Problem& problem, const AutoProjectionOptions& options,
                  Job& job);

/// As signal_strengths. A whole fit to choose each panel would be far too slow, so importances are
/// replaced by one-feature statistics.
std::vector<double> score_labelings_by_panels(const MatrixView& X,
                                              const std::vector<Problem>& problems,
                                              const AutoProjectionOptions& options, Job& job);

}  // namespace rpensemble::detail
