// An ensemble in terms of the caller's columns.
#pragma once

#include <span>
#include <vector>

#include "ensemble/committee.hpp"

namespace rpensemble::detail {

/// The projections of some members, members x d x columns.
std::vector<double> projection_matrices(const Ensemble& ensemble, const Frame& frame,
                                        std::span<const Index> members);

/// The class that a member gives to each row of Z, in the coordinates of projection_matrices.
std::vector<int> classify_projected(const Committee& committee, const Ensemble& ensemble,
                                    Index member, const MatrixView& Z, Job& job);

/// For each column, the root mean square over the probes of the slope of the ensemble's mean
/// probability, times a typical change in the column. Copies share their original's; the sum is 1.
std::vector<double> column_importances(const Ensemble& ensemble, const Frame& frame, Job& job);

}  // namespace rpensemble::detail
