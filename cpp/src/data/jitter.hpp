// Noise that is far too small to mean anything, on values that were whole numbers or zeros. It
// would break their ties, and would become a feature in a column that is otherwise constant.
#pragma once

#include <optional>

#include "data/owned_matrix.hpp"

namespace rpensemble::detail {

/// The table without it; nothing if it shows none.
std::optional<OwnedMatrix> without_jitter(const MatrixView& X, Job& job);

bool holds_whole_numbers(const MatrixView& X);
/// For new rows of such a table, each on its own; nothing if none shows jitter.
std::optional<OwnedMatrix> round_shaken_rows(const MatrixView& X, Job& job);

}  // namespace rpensemble::detail
