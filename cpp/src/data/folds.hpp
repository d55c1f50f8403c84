// Stratified partitions of rows that keep groups whole.
#pragma once

#include <vector>

#include "data/labels.hpp"
#include "data/matrix.hpp"
#include "support/random.hpp"

namespace rpensemble::detail {

/// The caller's splits, checked, or else folds.
std::vector<Split> make_splits(const CrossValidation& cv, const Labels& labels, Key seed);

Index fewest_training_rows(const std::vector<Split>& splits);

/// Splits rows so that about `test_share` of them are the test rows. A single row or group is on
/// both sides.
Split split_rows(const Rows& rows, double test_share, const Labels& labels, Key key);

/// About `most` of the rows, with the same class proportions and every class kept.
Rows subsample(const Rows& rows, Index most, const Labels& labels, Key key);

}  // namespace rpensemble::detail
