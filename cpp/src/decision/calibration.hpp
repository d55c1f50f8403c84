// From ensembles' mean ballots to probabilities, by penalised multinomial logistic regression:
// the log probability of class k is offsets[k] + the sum over ensembles of weight x evidence[k],
// up to a constant.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "data/folds.hpp"
#include "rpensemble/projection_ensemble.hpp"

namespace rpensemble::detail {

/// [row][ensemble][class]
struct Evidence {
  [[nodiscard]] const double* row(Index i) const { return &values[i * n_ensembles * n_classes]; }

  Index n_ensembles;
  Index n_classes;
  std::vector<double> values;
};

struct Calibration {
  /// Writes one row's probabilities, multiplied by the costs and normalised.
  void apply(const double* evidence, std::span<const double> costs, double* proba) const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(weights, offsets);
  }

  std::vector<double> weights;
  std::vector<double> offsets;
};

/// Independent normal priors, and a floor under the weights.
struct CalibrationPrior {
  Calibration mean;
  double weight_precision;
  double offset_precision;
  double least_weight;
};

struct CalibrationFit {
  Calibration calibration;
  /// The penalised negative log likelihood.
  double loss;
};

CalibrationFit calibrate(const Evidence& evidence, const Rows& rows, const Labels& labels,
                         const CalibrationPrior& prior, const Calibration& start, Job& job);

/// Each split's test rows under a calibration fitted to its training rows: scored on the rows that
/// it was fitted to, a calibration finds a signal in pure noise.
CrossFit cross_calibrate(const Evidence& evidence, const std::vector<Split>& splits,
                         const Labels& labels, std::span<const double> costs,
                         const std::function<Calibration(const Rows&)>& fit, Job& job);

/// Throws unless every row is held out by some split.
void require_all_held_out(const std::vector<Split>& splits, Index n_rows);

}  // namespace rpensemble::detail
