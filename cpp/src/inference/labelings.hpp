#pragma once

#include "data/distinct_rows.hpp"
#include "rpensemble/evidence.hpp"
#include "stack/plan.hpp"

namespace rpensemble::detail {

/// As signal_strengths, from the best of a plan's families. Each labeling gets its own folds, and
/// is treated alike whichever others come with it.
std::vector<double> score_labelings(const DistinctRows& rows, const Labelings& labelings,
                                    const Plan& plan, double effort, Index n_reference_rows,
                                    Key seed, Job& job);

}  // namespace rpensemble::detail
