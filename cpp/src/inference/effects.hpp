#pragma once

#include <span>
#include <vector>

#include "data/matrix.hpp"

namespace rpensemble::detail {

/// How far each class lies from the mean of all, in robust standard deviations within the classes.
/// It overwrites the values, and passes over NaN.
std::vector<double> class_shifts(std::vector<std::vector<double>>& by_class);

}  // namespace rpensemble::detail
