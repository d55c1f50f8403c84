// The members of an ensemble, one at a time.
#pragma once

#include <span>
#include <vector>

#include "ensemble/ensemble.hpp"

namespace rpensemble::detail {

/// The projections of some members, members x d x the scaler's columns.
std::vector<double> projection_matrices(const Ensemble& ensemble, const Scaler& scaler,
                                        std::span<const Index> members, Job& job);

/// The class that a member gives to each row of Z, in the coordinates of projection_matrices.
std::vector<int> classify_projected(const Ensemble& ensemble, const Scaler& scaler, Index member,
                                    const MatrixView& Z, Job& job);

}  // namespace rpensemble::detail
