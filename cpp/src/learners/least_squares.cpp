#include "learners/least_squares.hpp"

namespace rpensemble::detail {

Eigen::VectorXd balancing_weights(std::span<const int> y, Index n_classes) {
  Eigen::VectorXd counts = Eigen::VectorXd::Zero(n_classes);
  for (const int label : y) ++counts[label];
  return counts(y).cwiseInverse() *
         (static_cast<double>(y.size()) / static_cast<double>(n_classes));
}

Eigen::MatrixXd centred_indicators(std::span<const int> y, Index n_classes) {
  Eigen::MatrixXd targets =
      Eigen::MatrixXd::Constant(std::ssize(y), n_classes - 1, -1 / static_cast<double>(n_classes));
  for (Index i = 0; i < std::ssize(y); ++i) {
    if (y[i] > 0) ++targets(i, y[i] - 1);
  }
  return targets;
}

LeastSquaresFit fit_dual(const RowMatrix& kernel, std::span<const std::int32_t> rows,
                         std::span<const int> y, Index n_classes, double penalty, Job& job) {
  const Index n = std::ssize(rows);
  const Eigen::VectorXd weights = balancing_weights(y, n_classes);
  RowMatrix system = padded_square(n);
  for (Index i = 0; i < n; ++i) {
    const double* own = kernel.row(rows[i]).data();
    for (Index j = i; j < n; ++j) system(i, j) = own[rows[j]];
    system(i, i) += penalty / weights[i];
  }
  // The intercept is not penalised: it is what makes the coefficients sum to 0.
  Eigen::MatrixXd right_sides(n, n_classes);
  right_sides << centred_indicators(y, n_classes), Eigen::VectorXd::Ones(n);
  const Eigen::MatrixXd solved = Cholesky(std::move(system), job).solve(std::move(right_sides));
  const Eigen::VectorXd of_ones = solved.rightCols(1);
  LeastSquaresFit fit = {Eigen::MatrixXd::Zero(kernel.rows(), n_classes - 1),
                         solved.leftCols(n_classes - 1).colwise().sum() / (of_ones.sum() + 1e-300)};
  fit.coefficients(rows, Eigen::all) = solved.leftCols(n_classes - 1) - of_ones * fit.intercepts;
  return fit;
}

}  // namespace rpensemble::detail
