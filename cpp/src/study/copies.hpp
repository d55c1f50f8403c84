// Rows that repeat an earlier one exactly, as after oversampling or a careless merge.
#pragma once

#include "study/outcome.hpp"

namespace rpensemble::detail {

/// For each row, the first row that it is a copy of, or itself; empty if no row is a copy. Rows
/// that coincide by chance, as those of a few discrete features do, are no copies.
Rows find_copied_rows(const MatrixView& X, const Levels& levels, Job& job);

}  // namespace rpensemble::detail
