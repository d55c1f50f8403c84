#include "decision/calibration.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "support/check.hpp"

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
  Objective(const Evidence& evidence, const Rows& rows, const Labels& labels,
            const CalibrationPrior& prior)
      : m_(evidence.n_ensembles),
        k_(evidence.n_classes),
        n_(std::ssize(rows)),
        design_(n_ * k_, m_),
        truths_(MatrixXd::Zero(n_, k_)),
        mean_(stacked(prior.mean.weights, prior.mean.offsets)),
        precisions_(stacked(std::vector(m_, prior.weight_precision),
                            std::vector(k_, prior.offset_precision))) {
    for (Index i = 0; i < n_; ++i) {
      truths_(i, labels.y[rows[i]]) = 1;
      const double* own = evidence.row(rows[i]);
      for (Index at = 0; at < m_ * k_; ++at) design_(at % k_ * n_ + i, at / k_) = own[at];
    }
  }

  /// Also keeps the probabilities for `derivatives`.
  double value(const VectorXd& x) {
    proba_ = (design_ * x.head(m_)).reshaped(n_, k_).rowwise() + x.tail(k_).transpose();
    proba_.colwise() -= VectorXd(proba_.rowwise().maxCoeff());
    const double own = proba_.cwiseProduct(truths_).sum();
    proba_ = proba_.array().max(-200.0).exp();
    const VectorXd totals = proba_.rowwise().sum();
    proba_.array().colwise() /= totals.array();
    return totals.array().log().sum() - own + (x - mean_).cwiseAbs2().dot(precisions_) / 2;
  }

  void derivatives(const VectorXd& x, VectorXd& gradient, MatrixXd& hessian) const {
    const MatrixXd residuals = proba_ - truths_;
    gradient = (x - mean_).cwiseProduct(precisions_);
    gradient.head(m_) += design_.transpose() * residuals.reshaped();
    gradient.tail(k_) += residuals.colwise().sum();

    // The Hessian sums, over rows, the covariance of (evidence, class indicator) under proba.
    const MatrixXd weighted = design_.array().colwise() * proba_.reshaped().array();
    MatrixXd means = MatrixXd::Zero(n_, m_ + k_);
    means.rightCols(k_) = proba_;
    hessian = precisions_.asDiagonal();
    hessian.topLeftCorner(m_, m_) += design_.transpose() * weighted;
    for (Index k = 0; k < k_; ++k) {
      means.leftCols(m_) += weighted.middleRows(k * n_, n_);
      hessian.row(m_ + k).head(m_) = weighted.middleRows(k * n_, n_).colwise().sum();
      hessian(m_ + k, m_ + k) += proba_.col(k).sum();
    }
    hessian.selfadjointView<Eigen::Lower>().rankUpdate(means.transpose(), -1);
    hessian.triangularView<Eigen::StrictlyUpper>() = hessian.transpose();
  }

 private:
  Index m_;
  Index k_;
  Index n_;
  /// A row for each (class, row), and a column for each ensemble.
  MatrixXd design_;
  MatrixXd truths_;
  VectorXd mean_;
  VectorXd precisions_;
  MatrixXd proba_;
};

/// Newton's step, with weights at the floor held there if it would take them below it.
VectorXd newton_step(const VectorXd& x, const VectorXd& gradient, const MatrixXd& hessian,
                     Index n_weights, double floor) {
  std::vector<Index> free;
  for (Index i = 0; i < x.size(); ++i) {
    if (i >= n_weights || x[i] > floor + 1e-9 || gradient[i] < 0) free.push_back(i);
  }
  VectorXd step = VectorXd::Zero(x.size());
  const VectorXd solved = MatrixXd(hessian(free, free)).ldlt().solve(VectorXd(-gradient(free)));
  step(free) = solved;
  return step;
}

}  // namespace

void Calibration::apply(const double* evidence, std::span<const double> costs,
                        double* proba) const {
  const Index n_classes = std::ssize(offsets);
  std::ranges::copy(offsets, proba);
  for (Index m = 0; m < std::ssize(weights); ++m) {
    for (Index k = 0; k < n_classes; ++k) proba[k] += weights[m] * evidence[m * n_classes + k];
  }
  const double highest = *std::max_element(proba, proba + n_classes);
  for (Index k = 0; k < n_classes; ++k) proba[k] = std::exp(proba[k] - highest) * costs[k];
  normalise_votes(std::span(proba, n_classes));
}

CalibrationFit calibrate(const Evidence& evidence, const Rows& rows, const Labels& labels,
                         const CalibrationPrior& prior, const Calibration& start, Job& job) {
  // A few dozen parameters are settled long before this many entries.
  const Index most_rows = std::max(20 * evidence.n_classes, 200'000 / evidence.n_classes);
  Objective objective(evidence, subsample(rows, most_rows, labels, 0), labels, prior);
  const Index m = evidence.n_ensembles;
  VectorXd x = stacked(start.weights, start.offsets);
  VectorXd gradient;
  MatrixXd hessian;
  double value = objective.value(x);
  for (int iteration = 0; iteration < 100; ++iteration) {
    job.checkpoint();
    objective.derivatives(x, gradient, hessian);
    const VectorXd step = newton_step(x, gradient, hessian, m, prior.least_weight);
    if (!(-gradient.dot(step) > 1e-8)) break;
    const double before = value;
    for (int halvings = 0; halvings < 30 && value >= before; ++halvings) {
      VectorXd trial = x + std::ldexp(1.0, -halvings) * step;
      trial.head(m) = trial.head(m).cwiseMax(prior.least_weight);
      if (const double own = objective.value(trial); own < before) {
        x = trial;
        value = own;
      }
    }
    if (value >= before) break;
  }
  return {{{x.begin(), x.begin() + m}, {x.begin() + m, x.end()}}, value};
}

CrossFit cross_calibrate(const Evidence& evidence, const std::vector<Split>& splits,
                         const Labels& labels, std::span<const double> costs,
                         const std::function<Calibration(const Rows&)>& fit, Job& job) {
  const Index n = labels.n_rows();
  const Index n_classes = evidence.n_classes;
  std::vector<Calibration> calibrations(splits.size());
  const double cost = 100.0 * static_cast<double>(splits.size() * evidence.values.size());
  job.for_each(std::ssize(splits), cost,
               [&](Index i, Index) { calibrations[i] = fit(splits[i].train); });

  CrossFit result = {.proba = std::vector<double>(n * n_classes)};
  std::vector<double> own(n_classes);
  for (Index i = 0; i < std::ssize(splits); ++i) {
    for (const Index row : splits[i].test) {
      calibrations[i].apply(evidence.row(row), costs, own.data());
      for (Index k = 0; k < n_classes; ++k) result.proba[row * n_classes + k] += own[k];
    }
  }
  // Rows of one group err together, so the standard error is over groups.
  std::vector<double> mistakes(n);
  std::vector<double> sizes(n);
  for (Index row = 0; row < n; ++row) {
    const std::span proba = std::span(result.proba).subspan(row * n_classes, n_classes);
    normalise_votes(proba);
    const Index unit = labels.groups.empty() ? row : labels.groups[row];
    mistakes[unit] += first_largest(proba) != labels.y[row] ? 1 : 0;
    ++sizes[unit];
  }
  const Eigen::Map<VectorXd> counts(mistakes.data(), n);
  result.error = counts.sum() / static_cast<double>(n);
  result.error_se = (counts - result.error * Eigen::Map<VectorXd>(sizes.data(), n)).norm() /
                    static_cast<double>(n);
  return result;
}

void require_all_held_out(const std::vector<Split>& splits, Index n_rows) {
  std::vector<bool> held_out(n_rows);
  for (const Split& split : splits) {
    for (const auto row : split.test) held_out[row] = true;
  }
  const auto n_missed = std::ranges::count(held_out, false);
  require(
      n_missed == 0, "The splits of cv never test ", n_missed, " of the ", n_rows, " rows, but ",
      "each row needs held-out votes. Use folds, such as StratifiedKFold, or a number of folds.");
}

}  // namespace rpensemble::detail
