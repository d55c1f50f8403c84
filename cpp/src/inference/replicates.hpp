#pragma once

#include "study/study.hpp"

namespace rpensemble::detail {

/// The share of rows that look like replicates of rows in other groups: their distances to their
/// nearest neighbours, all of their own level, end in a gap that is too wide for the dimension.
double share_of_replicates(const MatrixView& X, const Study& study, Job& job);

}  // namespace rpensemble::detail
