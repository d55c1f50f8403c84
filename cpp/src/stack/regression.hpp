// Penalised regression in which the outputs share their weights: output k is offsets[k] plus the
// sum over families of weight x evidence[k].
#pragma once

#include <vector>

#include "study/outcome.hpp"

namespace rpensemble::detail {

struct Coefficients {
  std::vector<double> weights;
  std::vector<double> offsets;
};

/// Independent normal priors, and a floor under the weights.
struct RegressionPrior {
  Coefficients mean;
  double weight_precision;
  double offset_precision;
  double least_weight;
};

struct RegressionFit {
  Coefficients coefficients;
  /// The penalised negative log likelihood.
  double loss = 0;
};

/// `evidence` has a column for each family, which holds [output][row].
RegressionFit fit_regression(const Eigen::Ref<const Eigen::MatrixXd>& evidence, Loss& loss,
                             const RegressionPrior& prior, const Coefficients& start, Job& job);

}  // namespace rpensemble::detail
