#pragma once

#include "study/study.hpp"

namespace rpensemble::detail {

/// Held-out rows train for each other, and each fit lacks some rows, so the plain variance of a
/// cross-validated mean is too small. These factors were set by simulation, with `bench/evidence.py
/// coverage` and `bench/cv_honesty.py`.
constexpr double kRateInflation = 2;
constexpr double kAucInflation = 3;

/// 95% intervals from the held-out rows of a study, for the model that is fitted to all of them.
class Intervals {
 public:
  /// The study has to outlive it.
  explicit Intervals(const Study& study);

  /// Wilson's, for a share of rows that are worth so many.
  Interval of_share(double share, double worth, double inflation = kRateInflation) const;
  /// For the mean of a positive loss of each row.
  Interval of_loss(const Eigen::ArrayXd& losses) const;

 private:
  const Study& study_;
  double n_groups_;
  /// Student's quantile for so many groups.
  double t_;
};

}  // namespace rpensemble::detail
