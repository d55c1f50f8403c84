#pragma once

#include <Eigen/Core>
#include <functional>
#include <vector>

#include "support/job.hpp"

namespace rpensemble::detail {

using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Products with a Gram factor take this many rows of their other factor at a time.
constexpr Index kGramChunk = 128;
/// Triangular products go in bands of this many columns.
constexpr Index kGramBand = 32;

/// The Cholesky factor L of the Gram matrix of n vectors, in double precision, without the columns
/// of vectors that earlier ones span. Row i of L holds vector i's coordinates in their span.
struct GramFactor {
  /// Writes one entry, from 0 to `length`, of all n vectors.
  using Entries = std::function<void(Index entry, double* out)>;

  GramFactor(const Entries& entries, Index length, Index n, Job& job);

  [[nodiscard]] Index rank() const { return std::ssize(pivots); }

  /// Row r is column r of L, from entry pivots[r] on.
  RowMatrix upper;
  /// Row r gives the r-th orthonormal basis vector as a combination of the vectors.
  RowMatrix inverse;
  std::vector<Index> pivots;
};

}  // namespace rpensemble::detail
