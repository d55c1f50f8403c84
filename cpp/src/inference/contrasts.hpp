// Tests of whether a column's mean differs between the classes, by permutation within the design.
#pragma once

#include <span>
#include <vector>

#include "data/labels.hpp"
#include "data/matrix.hpp"
#include "support/buffer.hpp"
#include "support/random.hpp"

namespace rpensemble::detail {

/// What labels can be permuted between. A group with one label is one unit, and all such units form
/// one stratum. A group with several labels is a stratum of its own, whose units are its rows.
struct StudyUnits {
  explicit StudyUnits(const Labels& labels);

  [[nodiscard]] Index size() const { return std::ssize(y); }
  [[nodiscard]] Index n_strata() const { return std::ssize(starts) - 1; }
  /// Takes its stratum's mean from each row's value, passing over NaN.
  void align(std::span<double> by_row) const;

  Rows of_row;
  /// For each unit. They are in order of their strata.
  std::vector<int> y;
  std::vector<double> n_rows;
  Rows strata;
  /// The first unit of each stratum, and then the number of units.
  std::vector<Index> starts;
};

/// How often statistics reached each value.
class Histogram {
 public:
  void add(float statistic) { ++counts_[bin_of(statistic)]; }
  void add(const Histogram& other);
  /// For each statistic, how many of those added are as large, or nearly so.
  [[nodiscard]] std::vector<double> n_reaching(std::span<const float> statistics) const;

 private:
  static constexpr Index kBins = 16'384;
  static Index bin_of(float statistic) {
    return static_cast<Index>(std::min(statistic * 64, kBins - 1.0F));
  }

  std::vector<Index> counts_ = std::vector<Index>(kBins);
};

/// The statistic is the sum over classes of the squared total of a column, each over its variance
/// under permutation. Without an effect, it is about chi-squared on one less than the classes.
class Contrasts {
 public:
  static constexpr Index kHalfSamples = 50;
  /// The statistic on all the rows, and then on each half-sample.
  static constexpr Index kStatistics = 1 + kHalfSamples;

  Contrasts(const Labels& labels, Index n_permutations, Key seed);

  [[nodiscard]] const StudyUnits& units() const { return units_; }
  [[nodiscard]] Index n_permutations() const { return n_labelings_ - kStatistics; }
  /// Tests `count` adjacent columns of a value for each row, and gives columns x kStatistics. With
  /// `permuted`, the statistics under the true labels and every permutation are added to it. A
  /// row's variance is taken to be at least `least_variance`.
  std::vector<float> test(const float* columns, Index count, double least_variance,
                          Histogram* permuted, Job& job) const;

 private:
  struct Panel;
  void add_labeling(const std::vector<int>& y, const std::vector<bool>& used, double factor);
  void read_column(const float* column, Index place, double least_variance, Panel& panel) const;
  void test_panel(Panel& panel, Index count, float* statistics, Histogram* permuted,
                  Job& job) const;

  StudyUnits units_;
  Index n_classes_;
  Index n_labelings_ = 0;
  /// [labeling][class after the first][unit]
  std::vector<float> indicators_;
  /// [stratum][class]: the variance of a class's total, over the stratum's sum of squares.
  std::vector<double> variance_shares_;
  std::vector<double> class_weights_;
};

}  // namespace rpensemble::detail
