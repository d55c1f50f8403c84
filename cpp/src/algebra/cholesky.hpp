#pragma once

#include <vector>

#include "algebra/gram.hpp"

namespace rpensemble::detail {

/// Zeros, with rows padded as Cholesky needs.
RowMatrix padded_square(Index n);

/// The Cholesky factor L of the Gram matrix of n vectors, without the columns of vectors that
/// earlier ones span. Row i of L holds vector i's coordinates in their span.
struct Cholesky {
  /// Reads the upper triangle of a matrix from gram_matrix or padded_square.
  Cholesky(RowMatrix gram, Job& job);

  Index rank() const { return std::ssize(pivots); }
  /// Row r gives the r-th orthonormal basis vector as a combination of the vectors.
  RowMatrix inverse(Job& job) const;
  /// Solves G x = b for each column. Vectors that others span get 0.
  Eigen::MatrixXd solve(Eigen::MatrixXd right_sides) const;

  /// Row r is column r of L, from entry pivots[r] on.
  RowMatrix upper;
  std::vector<Index> pivots;
};

}  // namespace rpensemble::detail
