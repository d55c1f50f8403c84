// From a caller's options to the ensembles that they describe.
#pragma once

#include <vector>

#include "ensemble/settings.hpp"
#include "rpensemble/random_projection.hpp"

namespace rpensemble::detail {

constexpr Index kMostBlocks = 1'000'000;

/// Checks every option that does not depend on the values in X.
void check_options(const RandomProjectionOptions& options, const Study& study, Index n_columns);

/// The dimensions to try, ascending. Constant and copied columns are not among the features.
std::vector<Index> dimensions(const RandomProjectionOptions& options, const Study& study,
                              Index n_features);

/// For the published method.
EnsembleSettings make_settings(const RandomProjectionOptions& options, const BaseChoice& base,
                               Index d, const Study& study, Index n_features, Key seed);

/// With the changes that let held-out votes stand for the votes of the model that is kept.
EnsembleSettings for_cross_fitting(EnsembleSettings settings,
                                   const RandomProjectionOptions& options, Index n_rows);

}  // namespace rpensemble::detail
