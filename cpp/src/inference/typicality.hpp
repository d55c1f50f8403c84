// P-values from how a row's oddness ranks among that of held-out training rows.
#pragma once

#include <array>
#include <vector>

#include "inference/class_distance.hpp"
#include "stack/stack.hpp"

namespace rpensemble::detail {

class Typicality {
 public:
  /// The stack has to have reference rows with held-out predictions.
  Typicality(const Stack& stack, Job& job);

  /// For rows with these predictions.
  std::vector<double> p_values(const MatrixView& X, const std::vector<double>& predictions,
                               Job& job) const;

 private:
  static constexpr Index kSigns = 6;
  using Signs = Eigen::Matrix<double, Eigen::Dynamic, kSigns, Eigen::RowMajor>;

  struct View {
    std::shared_ptr<const Transform> transform;
    ClassDistance distance;
  };

  std::vector<ClassDistance::Measure> add_view(const Reference& reference, const Problem& problem,
                                               std::shared_ptr<const Transform> transform,
                                               ClassDistance::Weights weights, Job& job);
  RowMatrix outputs_of(const double* predictions, Index n, Index width) const;
  double oddness(const Eigen::Matrix<double, 1, kSigns>& signs) const;
  double p_value(double oddness) const;

  SharedResponse response_;
  std::vector<View> views_;
  /// Of each level's held-out rows.
  RowMatrix mean_outputs_;
  std::array<double, kSigns> medians_ = {};
  std::array<double, kSigns> spreads_ = {};
  /// The oddness of the held-out rows, ascending.
  std::vector<double> held_out_;
};

}  // namespace rpensemble::detail
