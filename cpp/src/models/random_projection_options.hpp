// From a caller's options to the families that they describe.
#pragma once

#include <vector>

#include "ensemble/family.hpp"
#include "rpensemble/random_projection.hpp"

namespace rpensemble::detail {

constexpr Index kMostBlocks = 1'000'000;

/// Checks every option that does not depend on the values in X.
void check_options(const RandomProjectionOptions& options, const Labels& labels, Index n_columns);

/// The dimensions to try, ascending. Constant and copied columns are not among the features.
std::vector<Index> dimensions(const RandomProjectionOptions& options, const Labels& labels,
                              Index n_features);

Family make_family(const RandomProjectionOptions& options, const BaseChoice& base, Index d,
                   const Labels& labels, Index n_features, Key seed);

}  // namespace rpensemble::detail
