#pragma once

#include <vector>

#include "data/matrix.hpp"
#include "rpensemble/signature.hpp"
#include "study/study.hpp"

namespace rpensemble::detail {

Signature find_signature(const DistinctRows& rows, const SignatureOptions& options, Job& job);

/// How far each class lies from the mean of all, in robust standard deviations within the classes.
/// It overwrites the values, and passes over NaN.
std::vector<double> class_shifts(std::vector<std::vector<double>>& by_class);

/// For each of `count` adjacent columns, the other one whose mean product with it differs most
/// between the levels.
Rows find_partners(const float* columns, Index count, const Study& study, Job& job);

}  // namespace rpensemble::detail
