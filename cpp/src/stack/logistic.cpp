#include "stack/logistic.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "algebra/gram.hpp"
#include "support/buffer.hpp"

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
  Objective(std::span<const double> evidence, std::span<const int> y, const LogisticPrior& prior)
      : m_(std::ssize(prior.mean.weights)),
        k_(std::ssize(prior.mean.offsets)),
        n_(std::ssize(y)),
        y_(y),
        design_(evidence.data(), n_ * k_, m_),
        mean_(stacked(prior.mean.weights, prior.mean.offsets)),
        precisions_(stacked(std::vector(m_, prior.weight_precision),
                            std::vector(k_, prior.offset_precision))),
        proba_(n_, k_) {}

  /// Also keeps the probabilities for `derivatives`.
  double value(const VectorXd& x) {
    proba_.reshaped() = design_ * x.head(m_);
    proba_.rowwise() += x.tail(k_).transpose();
    totals_ = proba_.rowwise().maxCoeff();
    proba_.colwise() -= totals_;
    double loss = (x - mean_).cwiseAbs2().dot(precisions_) / 2;
    for (Index i = 0; i < n_; ++i) loss -= proba_(i, y_[i]);
    proba_ = proba_.array().max(-200.0).exp();
    totals_ = proba_.rowwise().sum();
    proba_.array().colwise() *= totals_.array().inverse().eval();
    // Each total is from 1 to the number of classes, so a few dozen can share a logarithm.
    for (Index first = 0; first < n_; first += 64) {
      loss += std::log(totals_.segment(first, std::min<Index>(64, n_ - first)).prod());
    }
    return loss;
  }

  /// The Hessian sums, over rows, the covariance of (evidence, class indicator) under proba.
  void derivatives(const VectorXd& x, VectorXd& gradient, MatrixXd& hessian, Job& job) {
    // Each row's evidence less its mean, times the root of the class's probability.
    roots_ = proba_.cwiseSqrt();
    centred_.resize(n_ * k_, m_);
    gradient = (x - mean_).cwiseProduct(precisions_);
    hessian = precisions_.asDiagonal();
    for (Index m = 0; m < m_; ++m) {
      const auto own = design_.col(m).reshaped(n_, k_);
      totals_ = own.cwiseProduct(proba_).rowwise().sum();
      for (Index i = 0; i < n_; ++i) gradient[m] += totals_[i] - own(i, y_[i]);
      for (Index k = 0; k < k_; ++k) {
        auto column = centred_.col(m).segment(k * n_, n_);
        column = (design_.col(m).segment(k * n_, n_) - totals_).cwiseProduct(roots_.col(k));
        hessian(m, m_ + k) = column.dot(roots_.col(k));
      }
    }
    add_products(centred_, 1, hessian.topLeftCorner(m_, m_), job);
    add_products(proba_, -1, hessian.bottomRightCorner(k_, k_), job);
    gradient.tail(k_) += proba_.colwise().sum();
    hessian.diagonal().tail(k_) += proba_.colwise().sum();
    for (const int label : y_) --gradient[m_ + label];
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
  std::span<const int> y_;
  /// A row for each (class, row), and a column for each family.
  Eigen::Map<const MatrixXd> design_;
  VectorXd mean_;
  VectorXd precisions_;
  MatrixXd proba_;
  MatrixXd roots_;
  MatrixXd centred_;
  VectorXd totals_;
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

LogisticFit fit_logistic(std::span<const double> evidence, std::span<const int> y,
                         const LogisticPrior& prior, const Coefficients& start, Job& job) {
  Objective objective(evidence, y, prior);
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
      if (const double own = objective.value(trial); own < before) {
        x = trial;
        value = own;
      }
    }
    // After a whole step, what is left is about the square of what there was.
    if (value >= before || (!cut_short && decrement < 1e-3)) break;
  }
  return {{{x.begin(), x.begin() + m}, {x.begin() + m, x.end()}}, value};
}

}  // namespace rpensemble::detail
