// Tests of whether a column's mean differs between the levels, by permutation within the design.
#pragma once

#include <span>
#include <vector>

#include "study/study.hpp"

namespace rpensemble::detail {

/// How often statistics reached each value.
class Histogram {
 public:
  void add(float statistic) { ++counts_[bin_of(statistic)]; }
  void add(const Histogram& other);
  /// For each statistic, how many of those added are as large, or nearly so.
  std::vector<double> n_reaching(std::span<const float> statistics) const;

 private:
  static constexpr Index kBins = 16'384;
  static Index bin_of(float statistic) {
    return static_cast<Index>(std::min(statistic * 64, kBins - 1.0F));
  }

  std::vector<Index> counts_ = std::vector<Index>(kBins);
};

/// The statistic is the sum over levels of the squared total of a column, each over its variance
/// under permutation. Without an effect, it is about chi-squared on one less than the levels.
class Contrasts {
 public:
  static constexpr Index kHalfSamples = 50;
  /// The statistic on all the rows, and then on each half-sample.
  static constexpr Index kStatistics = 1 + kHalfSamples;

  Contrasts(const Study& study, Index n_permutations, Key seed);

  /// Takes from each value but NaN its stratum's mean. Returns whether there are several strata.
  bool align(std::span<double> by_row) const;
  Index n_permutations() const { return n_labelings_ - kStatistics; }
  /// Tests `count` adjacent columns of a value for each row, and gives columns x kStatistics. With
  /// `permuted`, the statistics under the true outcomes and every permutation are added to it. A
  /// row's variance is taken to be at least `least_variance`.
  std::vector<float> test(const float* columns, Index count, double least_variance,
                          Histogram* permuted, Job& job) const;

 private:
  struct Slab;
  void add_labeling(const Rows& y, const std::vector<bool>& used, double factor);
  void read_column(const float* column, Index place, double least_variance, Slab& slab) const;
  void test_slab(Slab& slab, Index count, float* statistics, Histogram* permuted, Job& job) const;

  Units units_;
  Index n_levels_;
  Index n_labelings_ = 0;
  /// [labeling][level after the first][unit]
  std::vector<float> indicators_;
  /// [stratum][level]: the variance of a level's total, over the stratum's sum of squares.
  std::vector<double> variance_shares_;
  std::vector<double> level_weights_;
};

}  // namespace rpensemble::detail
