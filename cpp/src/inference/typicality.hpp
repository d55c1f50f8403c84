// Cross-conformal p-values: how a row's oddness ranks among that of held-out training rows.
#pragma once

#include <array>
#include <vector>

#include "inference/class_distance.hpp"
#include "stack/stack.hpp"

namespace rpensemble::detail {

class Typicality {
 public:
  /// The stack has to have reference rows with held-out probabilities.
  Typicality(const Stack& stack, Job& job);

  /// For rows with these probabilities.
  [[nodiscard]] std::vector<double> p_values(const MatrixView& X, const std::vector<double>& proba,
                                             Job& job) const;

 private:
  /// Each measures one way of being odd: the distance from the classes in the features that part
  /// them, the same in all features, cells outside the training range, no clear class,
  /// probabilities unlike those of any class, and values far larger or smaller than usual.
  static constexpr Index kSigns = 6;
  using Signs = Eigen::Matrix<double, Eigen::Dynamic, kSigns, Eigen::RowMajor>;

  struct View {
    std::shared_ptr<const Transform> transform;
    ClassDistance distance;
  };

  std::vector<ClassDistance::Measure> add_view(const Reference& reference, const Problem& problem,
                                               std::shared_ptr<const Transform> transform,
                                               ClassDistance::Weights weights, Job& job);
  [[nodiscard]] RowMatrix logits_of(const double* proba, Index n) const;
  [[nodiscard]] double oddness(const Eigen::Matrix<double, 1, kSigns>& signs) const;
  [[nodiscard]] double p_value(double oddness) const;

  std::vector<double> costs_;
  std::vector<View> views_;
  /// Of each class's held-out rows.
  RowMatrix mean_logits_;
  std::array<double, kSigns> medians_ = {};
  std::array<double, kSigns> spreads_ = {};
  /// The oddness of the held-out rows, ascending.
  std::vector<double> held_out_;
};

}  // namespace rpensemble::detail
