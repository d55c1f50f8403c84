// Penalised least squares on the targets of an outcome.
#pragma once

#include "algebra/cholesky.hpp"
#include "study/outcome.hpp"

namespace rpensemble::detail {

/// A column for each of the targets'.
struct LeastSquaresFit {
  Eigen::MatrixXd coefficients;
  Eigen::RowVectorXd intercepts;
};

/// From the kernel of some ascending `rows` of an upper triangle, which have these targets. It has
/// a row of coefficients for every row of the matrix, which is 0 for the others.
LeastSquaresFit fit_dual(const RowMatrix& kernel, std::span<const std::int32_t> rows,
                         const Targets& targets, double penalty, Job& job);

/// Given the scores of the other outputs, sets that of the first.
inline void complete_scores(double* scores, Index n_outputs) {
  scores[0] = 0;
  for (Index k = 1; k < n_outputs; ++k) scores[0] -= scores[k];
}

}  // namespace rpensemble::detail
