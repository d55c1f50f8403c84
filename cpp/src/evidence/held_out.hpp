#pragma once

#include "rpensemble/evidence.hpp"
#include "study/study.hpp"

namespace rpensemble::detail {

/// A study, and folds that test each of its rows once.
struct Partition {
  /// There are fewer folds where no level has so many groups.
  Partition(Study rows, Index n_folds, Key seed);

  Study study;
  std::vector<Split> splits;
};

/// What a procedure is told of a split, whose rows it knows by their given numbers.
Fold describe(const Study& study, const Split& split, bool is_permuted);

/// For each partition, the predictions of all its rows. Each fit advances the job by one.
std::vector<Predictions> predict_held_out(const Procedure& procedure,
                                          std::span<const Partition> partitions, bool is_permuted,
                                          Job& job);

}  // namespace rpensemble::detail
