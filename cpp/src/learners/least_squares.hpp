// Penalised least squares on class indicators, in which every class weighs the same.
#pragma once

#include "algebra/cholesky.hpp"
#include "data/labels.hpp"

namespace rpensemble::detail {

/// Scores sum to 0 over the classes, so the first class's is left out: these have K - 1 columns.
struct LeastSquaresFit {
  Eigen::MatrixXd coefficients;
  Eigen::RowVectorXd intercepts;
};

/// The weight of each of these labels; they average 1 if every class is there.
Eigen::VectorXd balancing_weights(std::span<const int> y, Index n_classes);
/// labels x (K - 1): the class indicators less 1 / K.
Eigen::MatrixXd centred_indicators(std::span<const int> y, Index n_classes);

/// From the kernel of some ascending `rows` of an upper triangle, whose labels are y. It has a row
/// of coefficients for every row of the matrix, which is 0 for the others.
LeastSquaresFit fit_dual(const RowMatrix& kernel, std::span<const std::int32_t> rows,
                         std::span<const int> y, Index n_classes, double penalty, Job& job);

/// Given the scores of the other classes, sets that of the first.
inline void complete_scores(double* scores, Index n_classes) {
  scores[0] = 0;
  for (Index k = 1; k < n_classes; ++k) scores[0] -= scores[k];
}

}  // namespace rpensemble::detail
