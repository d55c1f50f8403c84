#pragma once

#include "rpensemble/evidence.hpp"
#include "study/study.hpp"

namespace rpensemble::detail {

Evaluation evaluate(const DistinctRows& distinct, const Procedure& procedure,
                    const EvaluationOptions& options, Job& job);

}  // namespace rpensemble::detail
