#pragma once

#include "evidence/held_out.hpp"

namespace rpensemble::detail {

/// Refuses a number that is out of range, or a study that no p-value could reach 0.05 in.
void require_permutable(const Study& study, std::optional<Index> n_permutations);

/// How often a row is repeated may depend on its outcome, so the study has to be without copies.
PermutationTest test_permutations(const Study& study, const Procedure& procedure,
                                  const EvaluationOptions& options, Job& job);

}  // namespace rpensemble::detail
