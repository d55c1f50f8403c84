// F-tests of many columns, which borrow from each other: their variances, and their tails.
#pragma once

#include "inference/contrasts.hpp"

namespace rpensemble::detail {

/// What is known of a column's noise before it is seen (Smyth, 2004). By default, nothing.
struct VariancePrior {
  double degrees = 0;
  double variance = 0;
};

/// Of "the levels do not differ", for normal noise.
double f_test(const Contrasts::Fit& fit, Index n_contrasts, const VariancePrior& prior = {});

/// For columns that were divided by these scales before their fits. A column gets none if its scale
/// is 0, or its variance is too unlike the others' to be in the same unit.
std::vector<VariancePrior> share_variances(const std::vector<Contrasts::Fit>& fits,
                                           const std::vector<double>& scales);

/// The contrasts on random halves of the rows, and permuted within their strata.
class Resampling {
 public:
  static constexpr Index kHalfSamples = 50;

  /// The contrasts have to outlive it.
  Resampling(const Contrasts& contrasts, Index n_permutations, Key seed);

  struct Tests {
    /// Each is an F-test's, or if larger the share of permuted statistics that are as large.
    std::vector<double> p_values;
    /// columns x half-samples: statistics that are about chi-squared without an effect.
    std::vector<float> on_halves;
  };

  /// Of adjacent columns of a value for each row. Scales are as in share_variances, and those that
  /// are not 0 also say that the column looks normal.
  Tests test(std::span<const float> columns, const std::vector<double>& scales, Job& job) const;
  /// By the chi-squared distribution, for a row's variance of at least `least_variance`.
  Tests test_roughly(std::span<const float> columns, double least_variance, Job& job) const;

 private:
  class Histogram;
  struct Column;
  void add_labeling(const Eigen::MatrixXd& basis);
  std::vector<Contrasts::Fit> fit(std::span<const float> columns, Job& job) const;
  /// Returns the statistics on the halves. With histograms, it adds the permuted ones to those.
  std::vector<float> resample(std::span<const float> columns, const std::vector<Column>& plans,
                              std::vector<Histogram>& histograms, Job& job) const;

  const Contrasts& contrasts_;
  double n_arrangements_;
  Index n_labelings_ = 0;
  /// [labeling][contrast][term]
  std::vector<float> labelings_;
};

}  // namespace rpensemble::detail
