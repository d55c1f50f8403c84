#include "decision/vote_rule.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "support/check.hpp"

namespace rpensemble::detail {
namespace {

constexpr double kUsualSlope = 1.5;
/// The prior is firm against a smaller slope, and gives way to a larger.
constexpr double kPrecisionBelow = 3;
constexpr double kPrecisionAbove = 0.1;
constexpr double kOffsetPrecision = 10;
constexpr double kLeastSlope = 0.01;

/// Log class frequencies, shrunk towards equal ones by as much as chance could explain.
std::vector<double> shrunk_log_priors(const Labels& labels) {
  const auto n_classes = static_cast<double>(labels.n_classes());
  const double expected = static_cast<double>(labels.n_rows()) / n_classes;
  double chi_squared = 0;
  for (const Index count : labels.counts) {
    chi_squared += std::pow(static_cast<double>(count) - expected, 2) / expected;
  }
  const double kept = chi_squared > n_classes ? 1 - n_classes / chi_squared : 0;
  std::vector<double> result;
  result.reserve(labels.counts.size());
  for (const Index count : labels.counts) {
    result.push_back(kept * std::log(static_cast<double>(count) / expected));
  }
  return result;
}

}  // namespace

VoteCalibrator::VoteCalibrator(const std::vector<double>& shares, const Rows& rows,
                               const Labels& labels, std::vector<double> costs, Job& job)
    : labels_(labels),
      costs_(std::move(costs)),
      evidence_{1, labels.n_classes(), shares},
      means_(labels.n_classes()),
      prior_mean_{{kUsualSlope}, shrunk_log_priors(labels)},
      fitted_(prior_mean_) {
  // A column for each row.
  Eigen::Map<Eigen::ArrayXXd> values(evidence_.values.data(), labels.n_classes(), labels.n_rows());
  Eigen::Map<Eigen::ArrayXd> means(means_.data(), labels.n_classes());
  values = (values + VoteRule::kCushion).log();
  values.rowwise() -= values.colwise().mean().eval();
  means = values(Eigen::all, rows).rowwise().mean();
  values.colwise() -= means;
  // For two classes, the standard deviation of the log odds.
  spread_ =
      std::sqrt(2 * values(Eigen::all, rows).square().sum() / static_cast<double>(rows.size())) +
      0.02;
  values /= spread_;
  fitted_ = fit(rows, job);
}

Calibration VoteCalibrator::fit(const Rows& rows, Job& job) const {
  Calibration result = fitted_;
  // Starting on the side of the last fit usually saves the second.
  bool above = result.weights[0] >= kUsualSlope;
  for (int attempt = 0; attempt < 2; ++attempt, above = !above) {
    const CalibrationPrior prior = {prior_mean_, above ? kPrecisionAbove : kPrecisionBelow,
                                    kOffsetPrecision, kLeastSlope};
    result = calibrate(evidence_, rows, labels_, prior, result, job).calibration;
    if ((result.weights[0] >= kUsualSlope) == above) break;
  }
  return result;
}

VoteRule VoteCalibrator::rule() const {
  VoteRule result = {.calibration = fitted_, .costs = costs_};
  const double slope = result.calibration.weights[0] /= spread_;
  for (Index k = 0; k < std::ssize(means_); ++k) result.calibration.offsets[k] -= slope * means_[k];
  return result;
}

CrossFit VoteCalibrator::cross_fit(const std::vector<Split>& splits, Job& job) const {
  return cross_calibrate(
      evidence_, splits, labels_, costs_, [&](const Rows& rows) { return fit(rows, job); }, job);
}

void VoteRule::apply(const double* shares, double* proba) const {
  if (!vote_weights.empty()) {
    std::transform(vote_weights.begin(), vote_weights.end(), shares, proba, std::multiplies());
    normalise_votes(std::span(proba, vote_weights.size()));
    return;
  }
  std::vector<double> evidence(shares, shares + costs.size());
  for (double& value : evidence) value = std::log(value + cushion);
  calibration.apply(evidence.data(), costs, proba);
}

std::vector<double> VoteRule::threshold() const {
  std::vector<double> weights = vote_weights;
  if (weights.empty()) {
    // The class with the largest weight x (share + cushion) is the most probable.
    for (Index k = 0; k < std::ssize(costs); ++k) {
      weights.push_back((calibration.offsets[k] + std::log(costs[k])) / calibration.weights[0]);
    }
    const double highest = std::ranges::max(weights);
    for (double& weight : weights) weight = std::exp(std::max(weight - highest, -20.0));
    normalise_votes(weights);
  }
  if (weights.size() > 2) return weights;
  return {vote_weights.empty() ? weights[0] + cushion * (weights[0] - weights[1]) : weights[0]};
}

void VoteRule::validate(Index n_classes) const {
  const bool calibrated = calibration.weights.size() == 1 &&
                          std::ssize(calibration.offsets) == n_classes &&
                          std::ssize(costs) == n_classes;
  require_stored(vote_weights.empty() ? calibrated : std::ssize(vote_weights) == n_classes,
                 "threshold");
}

}  // namespace rpensemble::detail
