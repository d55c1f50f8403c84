// Short fits to many labelings of the same rows. Each is treated alike whatever the others are.
#pragma once

#include "rpensemble/evidence.hpp"
#include "stack/plan.hpp"

namespace rpensemble::detail {

/// One for each labeling of the given rows, with its own folds.
std::vector<Problem> labelled_problems(const Study& study, const Labelings& labelings,
                                       const CrossValidation& cv, Index n_reference_rows, Key seed);

/// As signal_strengths, from the best of a plan's families.
std::vector<double> score_labelings(const MatrixView& X, const std::vector<Problem>& problems,
                                    const Plan& plan, Job& job);

}  // namespace rpensemble::detail
