// No division makes a deep row like a shallow one, which is noisier and has more zeros. So rows are
// measured anew, at a share of their depth.
#pragma once

#include "data/depth.hpp"

namespace rpensemble::detail {

/// For each row, what one read is worth. All are 0 unless most rows are counts.
std::vector<double> sizes_of_reads(const MatrixView& X, const Rows& exempt);

/// Counts lose reads at random, and intensities lose what falls under their column's least value.
/// Each row keeps its scale.
OwnedMatrix thin_rows(const MatrixView& X, const Rows& exempt, const std::vector<double>& shares,
                      Job& job);

/// Thinned, if there are any shares, and then divided.
OwnedMatrix at_one_depth(const MatrixView& X, const Depth& depth, const std::vector<double>& shares,
                         Job& job);

/// Undoes what is commonly done to zeros; nothing if none of it was.
/// - Counts, which may have been rescaled, were replaced by log(1 + x).
/// - A table without zeros has each column's least value in their place.
/// - Counts without zeros have gaps in their place, or have had 1 added.
std::optional<OwnedMatrix> as_measured(const MatrixView& X, Job& job);

}  // namespace rpensemble::detail
