#pragma once

#include <vector>

#include "decision/calibration.hpp"

namespace rpensemble::detail {

/// How one ensemble's vote shares become probabilities.
struct VoteRule {
  /// Shares are raised by this before their logarithm is taken as evidence, so that a unanimous
  /// vote is strong but not certain.
  static constexpr double kCushion = 0.1;

  static Evidence evidence(const std::vector<double>& shares, Index n_classes);
  /// The base classifiers have weighed the costs already, so no shift means equal weighted odds.
  static CalibrationPrior prior(const std::vector<double>& costs);

  void apply(const double* shares, double* proba) const;
  /// As RandomProjectionClassifier::threshold.
  [[nodiscard]] std::vector<double> threshold() const;
  void validate(Index n_classes) const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(vote_weights, calibration, costs, cushion);
  }

  /// Either these, or the rest.
  std::vector<double> vote_weights;
  Calibration calibration;
  std::vector<double> costs;
  double cushion = kCushion;
};

}  // namespace rpensemble::detail
