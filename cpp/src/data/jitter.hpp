// Noise that is far too small to mean anything, on values that were whole numbers or zeros. It
// would break their ties, and would become a feature in a column that is otherwise constant.
#pragma once

#include <optional>

#include "data/owned_matrix.hpp"

namespace rpensemble::detail {

/// The table without it; nothing if it shows none.
std::optional<OwnedMatrix> without_jitter(const MatrixView& X, Job& job);

/// The same for new rows, each on its own, if these training rows are whole numbers.
std::optional<OwnedMatrix> without_jitter(const MatrixView& X, const MatrixView& training,
                                          Job& job);

}  // namespace rpensemble::detail
