#include "stack/regression.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace rpensemble::detail {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

VectorXd stacked(const std::vector<double>& weights, const std::vector<double>& offsets) {
  VectorXd result(weights.size() + offsets.size());
  std::ranges::copy(offsets, std::ranges::copy(weights, result.begin()).out);
  return result;
}

/// The penalised negative log likelihood of (weights, offsets).
class Objective {
 public:
  Objective(const Eigen::Ref<const MatrixXd>& evidence, Loss& loss, const RegressionPrior& prior)
      : m_(std::ssize(prior.mean.weights)),
        k_(std::ssize(prior.mean.offsets)),
        n_(evidence.rows() / k_),
        loss_(loss),
        design_(evidence),
        mean_(stacked(prior.mean.weights, prior.mean.offsets)),
        precisions_(stacked(std::vector(m_, prior.weight_precision),
                            std::vector(k_, prior.offset_precision))),
        outputs_(n_, k_) {}

  double value(const VectorXd& x) {
    outputs_.reshaped() = design_ * x.head(m_);
    outputs_.rowwise() += x.tail(k_).transpose();
    return loss_.value(outputs_) + (x - mean_).cwiseAbs2().dot(precisions_) / 2;
  }

  /// At the x that `value` last had.
  void derivatives(const VectorXd& x, VectorXd& gradient, MatrixXd& hessian, Job& job) {
    const auto& [slopes, curvature, coupling] = loss_.slopes();
    // Each row's evidence less its coupled part, times the root of the curvature.
    roots_ = curvature.cwiseSqrt();
    centred_.resize(n_ * k_, m_);
    gradient = (x - mean_).cwiseProduct(precisions_);
    hessian = precisions_.asDiagonal();
    for (Index m = 0; m < m_; ++m) {
      const auto evidence = MatrixXd::Map(design_.col(m).data(), n_, k_);
      coupled_ = evidence.cwiseProduct(coupling).rowwise().sum();
      gradient[m] += evidence.cwiseProduct(slopes).sum();
      for (Index k = 0; k < k_; ++k) {
        auto column = centred_.col(m).segment(k * n_, n_);
        column = (evidence.col(k) - coupled_).cwiseProduct(roots_.col(k));
        hessian(m, m_ + k) = column.dot(roots_.col(k));
      }
    }
    add_products(centred_, 1, hessian.topLeftCorner(m_, m_), job);
    add_products(coupling, -1, hessian.bottomRightCorner(k_, k_), job);
    gradient.tail(k_) += slopes.colwise().sum();
    hessian.diagonal().tail(k_) += curvature.colwise().sum();
    hessian.triangularView<Eigen::StrictlyLower>() = hessian.transpose();
  }

 private:
  /// Adds a multiple of the products of the columns to an upper triangle.
  static void add_products(const MatrixXd& columns, double factor, Eigen::Block<MatrixXd> sums,
                           Job& job) {
    const Index count = columns.cols();
    if (count > 12) {
      const auto row = [&](Index i, double* out) {
        Eigen::RowVectorXd::Map(out, count) = columns.row(i);
      };
      sums += factor * gram_matrix<double>(row, columns.rows(), count, job).leftCols(count);
      return;
    }
    for (Index j = 0; j < count; ++j) {
      for (Index i = 0; i <= j; ++i) sums(i, j) += factor * columns.col(i).dot(columns.col(j));
    }
  }

  Index m_;
  Index k_;
  Index n_;
  Loss& loss_;
  const Eigen::Ref<const MatrixXd>& design_;
  VectorXd mean_;
  VectorXd precisions_;
  MatrixXd outputs_;
  MatrixXd roots_;
  MatrixXd centred_;
  VectorXd coupled_;
};

/// Newton's step, with weights at the floor held there if it would take them below it.
VectorXd newton_step(const VectorXd& x, VectorXd gradient, MatrixXd& hessian, Index n_weights,
                     double floor) {
  for (Index i = 0; i < n_weights; ++i) {
    if (x[i] > floor + 1e-9 || gradient[i] < 0) continue;
    hessian.row(i).setZero();
    hessian.col(i).setZero();
    hessian(i, i) = 1;
    gradient[i] = 0;
  }
  return -Eigen::LLT<Eigen::Ref<MatrixXd>>(hessian).solve(gradient);
}

}  // namespace

RegressionFit fit_regression(const Eigen::Ref<const MatrixXd>& evidence, Loss& loss,
                             const RegressionPrior& prior, const Coefficients& start, Job& job) {
  Objective objective(evidence, loss, prior);
  const Index m = std::ssize(start.weights);
  VectorXd x = stacked(start.weights, start.offsets);
  VectorXd gradient;
  MatrixXd hessian;
  double value = objective.value(x);
  for (int iteration = 0; iteration < 100; ++iteration) {
    job.checkpoint();
    objective.derivatives(x, gradient, hessian, job);
    const VectorXd step = newton_step(x, gradient, hessian, m, prior.least_weight);
    const double decrement = -gradient.dot(step);
    if (!(decrement > 1e-9)) break;
    const double before = value;
    bool cut_short = false;
    for (int halvings = 0; halvings < 30 && value >= before; ++halvings) {
      VectorXd trial = x + std::ldexp(1.0, -halvings) * step;
      cut_short = halvings > 0 || trial.head(m).minCoeff() < prior.least_weight;
      trial.head(m) = trial.head(m).cwiseMax(prior.least_weight);
      if (const double after = objective.value(trial); after < before) {
        x = trial;
        value = after;
      }
    }
    // After a whole step, what is left is about the square of what there was.
    if (value >= before || (!cut_short && decrement < 1e-3)) break;
  }
  return {{{x.begin(), x.begin() + m}, {x.begin() + m, x.end()}}, value};
}

}  // namespace rpensemble::detail
