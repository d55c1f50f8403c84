// Rows that repeat an earlier one exactly, as after oversampling or a careless merge.
#pragma once

#include "data/labels.hpp"
#include "data/matrix.hpp"

namespace rpensemble::detail {

/// For each row, the first row that it is a copy of, or itself; empty if no row is a copy. Rows
/// that coincide by chance, as those of a few discrete features do, are no copies.
Rows find_copied_rows(const MatrixView& X, const Labels& labels, Job& job);

/// The same labels, with each copy in the group of its original.
Labels with_copies_grouped(Labels labels, const Rows& originals);

}  // namespace rpensemble::detail
