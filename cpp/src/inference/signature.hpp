#pragma once

#include "rpensemble/signature.hpp"
#include "study/study.hpp"

namespace rpensemble::detail {

Signature find_signature(const DistinctRows& rows, const SignatureOptions& options, Job& job);

}  // namespace rpensemble::detail
