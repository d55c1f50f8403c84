#pragma once

#include <vector>

#include "rpensemble/training_data.hpp"
#include "support/job.hpp"
#include "support/random.hpp"

namespace rpensemble::detail {

/// What is done to scaled values to tame their extremes.
struct Taming {
  bool operator==(const Taming&) const = default;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(clip, directions);
  }

  /// If positive, x becomes x / sqrt(1 + (x / clip)^2), which stays within +-clip.
  double clip = 0;
  /// Keeps only each row's direction from the centre, by scaling it to a mean square of 1.
  bool directions = false;
};

/// Turns the caller's columns into features: centred and scaled in double precision, without
/// constant columns or copies of earlier ones. NaN becomes the centre.
struct Scaler {
  Scaler() = default;
  /// Throws if no column varies.
  Scaler(const MatrixView& X, Scaling scaling, Job& job);

  [[nodiscard]] Index n_columns() const { return std::ssize(center); }
  [[nodiscard]] Index n_features() const { return std::ssize(columns); }

  /// The same scaling of other columns, in ascending order.
  [[nodiscard]] Scaler for_columns(std::vector<std::int32_t> chosen) const;

  /// out[i * row_stride + f * feature_stride] for all rows of X and all features.
  template <class T>
  void transform(const MatrixView& X, T* out, Index row_stride, Index feature_stride) const;
  /// The same, in parallel.
  template <class T>
  void transform(const MatrixView& X, T* out, Index row_stride, Index feature_stride,
                 Job& job) const;
  /// One value of one column, without Taming::directions.
  [[nodiscard]] float transform(double value, Index column) const;

  void validate(Index expected_columns) const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(columns, feature_of, center, scale, bound, spread, unit, taming);
  }

  /// The column of each feature.
  std::vector<std::int32_t> columns;
  /// For each column: its feature, that of the column it copies, or -1.
  std::vector<std::int32_t> feature_of;
  std::vector<double> center;
  std::vector<double> scale;
  /// Scaled values stop at plus or minus this. It is finite only for columns with wild cells.
  std::vector<double> bound;
  /// A typical change in each column, in scaled units.
  std::vector<double> spread;
  /// A power of two that divides everything, and keeps unscaled data within the range of floats.
  double unit = 1;
  Taming taming;
  /// Tells the rows that it was fitted to from others. It is not saved.
  Key digest = 0;
};

}  // namespace rpensemble::detail
