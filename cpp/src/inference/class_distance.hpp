#pragma once

#include <vector>

#include "algebra/gram.hpp"
#include "learners/training_set.hpp"

namespace rpensemble::detail {

/// How far a row lies from the nearest class, by the Mahalanobis distance under the pooled scatter
/// plus a small penalty. Everything is learnt from one split's training rows, scaling included.
class ClassDistance {
 public:
  /// It reads at most so many features.
  static constexpr Index kMostFeatures = 2048;

  enum class Weights : std::uint8_t { equal, by_class_differences };

  struct Measure {
    double log_distance;
    /// Of the features, those that lie outside the range of the training rows.
    double share_outside;
  };

  ClassDistance(const TrainingSet& set, Index split, Weights weights, Job& job);

  const Rows& features() const { return features_; }
  /// Some rows of the set's features, with only those that are read.
  RowMatrix read(const Features& all, const Rows& rows, Job& job) const;
  std::vector<Measure> measure(RowMatrix rows) const;

 private:
  void scale(RowMatrix& rows) const;

  Rows features_;
  Eigen::RowVectorXd lowest_;
  Eigen::RowVectorXd highest_;
  Eigen::RowVectorXd centers_;
  Eigen::RowVectorXd inverse_deviations_;
  Eigen::RowVectorXd factors_;
  /// classes x features
  RowMatrix means_;
  /// features x directions: to coordinates whose squares sum to what the scatter explains.
  RowMatrix whitener_;
  RowMatrix whitened_means_;
};

}  // namespace rpensemble::detail
