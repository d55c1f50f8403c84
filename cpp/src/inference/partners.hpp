#pragma once

#include "data/labels.hpp"
#include "data/matrix.hpp"

namespace rpensemble::detail {

/// For each of `count` adjacent columns, the other one whose mean product with it differs most
/// between the classes.
Rows find_partners(const float* columns, Index count, const Labels& labels, Job& job);

}  // namespace rpensemble::detail
