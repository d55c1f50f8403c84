// Whole families on other machines. An answer holds their records, so the model is the local one.
#pragma once

#include <string>

#include "ensemble/remote.hpp"
#include "stack/plan.hpp"

namespace rpensemble::detail {

/// As FamilyFitter::fit, through Execution::remote_search.
void fit_remotely(const MatrixView& X, const Problem& problem, const Plan& plan,
                  const Rows& families, double effort, std::vector<FamilyFit>& fits, Job& job);

/// A worker's side of that.
std::string answer_families(const WorkerState& state, const Request& request, Share share,
                            Job& job);

}  // namespace rpensemble::detail
