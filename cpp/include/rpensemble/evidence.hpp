// The numerical parts of a permutation test.
#pragma once

#include <vector>

#include "rpensemble/auto_projection.hpp"
#include "rpensemble/random_projection.hpp"

namespace rpensemble {

/// Each gives every row a class.
using Labelings = std::vector<std::vector<int>>;

/// For each labeling, how much better than the class frequencies a short fit predicts held-out
/// labels: the gain in log likelihood for each row. What does not depend on the labels is computed
/// once. Put the true labels among their permutations to compare them.
std::vector<double> signal_strengths(const TrainingData& data, const Labelings& labelings,
                                     const AutoProjectionOptions& options,
                                     const Execution& execution = {});
std::vector<double> signal_strengths(const TrainingData& data, const Labelings& labelings,
                                     const RandomProjectionOptions& options,
                                     const Execution& execution = {});

/// For each row, the first row that it is an exact copy of, or itself. Rows that coincide by
/// chance, as those of a few discrete features do, are no copies.
std::vector<int> find_originals(const TrainingData& data, const Execution& execution = {});

}  // namespace rpensemble
