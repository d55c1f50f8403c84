#pragma once

#include <vector>

#include "stack/predictor.hpp"

namespace rpensemble::detail {

/// How far the scores move with a typical change in each of the caller's columns. Each family
/// counts by its share of the weight, and the sum is 1.
std::vector<double> column_importances(const Predictor& predictor, Job& job);

/// Some reference rows under a transform, row-major.
Buffer<float> transformed_reference(const Reference& reference, const Rows& rows,
                                    const Transform& transform);

}  // namespace rpensemble::detail
