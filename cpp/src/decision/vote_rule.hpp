#pragma once

#include <vector>

#include "decision/calibration.hpp"

namespace rpensemble::detail {

/// How one ensemble's vote shares become probabilities.
struct VoteRule {
  /// Shares are raised by this before their logarithm is taken as evidence, so that a unanimous
  /// vote is strong but not certain.
  static constexpr double kCushion = 0.1;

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

/// Fits a VoteRule to votes on the training rows (rows x classes), of which `rows` are valid.
///
/// Shares may fill the range from 0 to 1 or crowd into a corner of it, so they are standardised
/// first. The prior then says that an average vote leaves the classes at their usual frequencies,
/// and that votes mean something: with a few dozen rows, held-out votes often fail to show it.
class VoteCalibrator {
 public:
  VoteCalibrator(const std::vector<double>& shares, const Rows& rows, const Labels& labels,
                 std::vector<double> costs, Job& job);

  [[nodiscard]] VoteRule rule() const;
  [[nodiscard]] CrossFit cross_fit(const std::vector<Split>& splits, Job& job) const;

 private:
  [[nodiscard]] Calibration fit(const Rows& rows, Job& job) const;

  const Labels& labels_;
  std::vector<double> costs_;
  Evidence evidence_;
  std::vector<double> means_;
  double spread_ = 0;
  Calibration prior_mean_;
  Calibration fitted_;
};

}  // namespace rpensemble::detail
