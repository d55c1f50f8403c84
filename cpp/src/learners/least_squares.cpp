#include "learners/least_squares.hpp"

namespace rpensemble::detail {

LeastSquaresFit fit_dual(const RowMatrix& kernel, std::span<const std::int32_t> rows,
                         const Targets& targets, double penalty, Job& job) {
  const Index n = std::ssize(rows);
  const Index width = targets.values.cols();
  RowMatrix system = padded_square(n);
  for (Index i = 0; i < n; ++i) {
    const double* row = kernel.row(rows[i]).data();
    for (Index j = i; j < n; ++j) system(i, j) = row[rows[j]];
    system(i, i) += penalty / targets.weights[i];
  }
  // The intercept is not penalised: it is what makes the coefficients sum to 0.
  Eigen::MatrixXd right_sides(n, width + 1);
  right_sides << targets.values, Eigen::VectorXd::Ones(n);
  const Eigen::MatrixXd solved = Cholesky(std::move(system), job).solve(std::move(right_sides));
  const Eigen::VectorXd of_ones = solved.rightCols(1);
  LeastSquaresFit fit = {Eigen::MatrixXd::Zero(kernel.rows(), width),
                         solved.leftCols(width).colwise().sum() / (of_ones.sum() + 1e-300)};
  fit.coefficients(rows, kAll) = solved.leftCols(width) - of_ones * fit.intercepts;
  return fit;
}

}  // namespace rpensemble::detail
