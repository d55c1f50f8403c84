#pragma once

#include "study/study.hpp"

namespace rpensemble::detail {

/// For each of `count` adjacent columns, the other one whose mean product with it differs most
/// between the levels.
Rows find_partners(const float* columns, Index count, const Study& study, Job& job);

}  // namespace rpensemble::detail
