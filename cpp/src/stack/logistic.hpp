// Penalised multinomial logistic regression in which the classes share their weights: the log
// probability of class k is offsets[k] plus the sum over families of weight x evidence[k], up to a
// constant.
#pragma once

#include <span>
#include <vector>

#include "support/job.hpp"

namespace rpensemble::detail {

struct Coefficients {
  std::vector<double> weights;
  std::vector<double> offsets;
};

/// Independent normal priors, and a floor under the weights.
struct LogisticPrior {
  Coefficients mean;
  double weight_precision;
  double offset_precision;
  double least_weight;
};

struct LogisticFit {
  Coefficients coefficients;
  /// The penalised negative log likelihood.
  double loss = 0;
};

/// `evidence` is [family][class][row], for as many families and classes as the prior has.
LogisticFit fit_logistic(std::span<const double> evidence, std::span<const int> y,
                         const LogisticPrior& prior, const Coefficients& start, Job& job);

}  // namespace rpensemble::detail
