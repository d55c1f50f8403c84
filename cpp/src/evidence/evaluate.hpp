#pragma once

#include "evidence/held_out.hpp"
#include "rpensemble/evidence.hpp"
#include "study/study.hpp"

namespace rpensemble::detail {

/// The names are those of the columns, if they have any.
Evaluation evaluate(const DistinctRows& distinct, const std::vector<std::string>& names,
                    const Procedure& procedure, const EvaluationOptions& options, Job& job);

/// Refuses a study with a level that cannot be both trained on and held out.
void require_testable(const Study& study);

std::vector<std::string> notes_on(const Study& study, std::span<const HeldOutPredictions> repeats);

/// Refuses a number that is out of range, or a study that no p-value could reach 0.05 in.
void require_permutable(const Study& study, std::optional<Index> n_permutations);

/// How often a row is repeated may depend on its outcome, so the study has to be without copies.
PermutationTest test_permutations(const Study& study, const Procedure& procedure,
                                  const EvaluationOptions& options, Job& job);

}  // namespace rpensemble::detail
