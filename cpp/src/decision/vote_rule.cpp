#include "decision/vote_rule.hpp"

#include <algorithm>
#include <cmath>

#include "support/check.hpp"

namespace rpensemble::detail {

Evidence VoteRule::evidence(const std::vector<double>& shares, Index n_classes) {
  Evidence result = {1, n_classes, shares};
  for (double& value : result.values) value = std::log(value + kCushion);
  return result;
}

CalibrationPrior VoteRule::prior(const std::vector<double>& costs) {
  std::vector<double> offsets(costs.size());
  std::ranges::transform(costs, offsets.begin(), [](double cost) { return -std::log(cost); });
  return {.mean = {{1.5}, offsets},
          .weight_precision = 1,
          .offset_precision = 10,
          .least_weight = 0.01};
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
