#pragma once

#include <span>
#include <vector>

#include "data/column_summary.hpp"
#include "format/record.hpp"

namespace rpensemble::detail {

/// Whether NaN becomes the centre of its column, or stays.
enum class Gaps : std::uint8_t { centred, kept };

/// Reads the caller's columns as features: it chooses columns, centres and scales them in double
/// precision, and replaces outliers.
class Scaler {
 public:
  /// What a column's values are measured from, and in.
  struct Units {
    double center = 0;
    double scale = 1;
  };

  Scaler() = default;
  /// Without constant columns or copies of earlier ones.
  Scaler(const std::vector<ColumnSummary>& summaries, Scaling scaling, Index n_rows,
         Gaps gaps = Gaps::centred);
  /// The same columns in their own units, for steps that compare the cells of a row. NaN stays. A
  /// column is shifted or scaled only if floats could not hold it otherwise.
  static Scaler in_own_units(const std::vector<ColumnSummary>& summaries, Index n_rows);
  /// Every column, in a common unit, from summaries for Scaling::none.
  static Scaler of_all_columns(const std::vector<ColumnSummary>& summaries, bool centred);
  /// These columns as they are. NaN stays.
  static Scaler of_columns(Rows columns, Index n_columns);
  static Units units_of(const ColumnSummary& summary, Scaling scaling);

  Scaler(const Record& record, Index n_columns);
  /// One for all that refer to this record.
  static std::shared_ptr<const Scaler> read(const Record& record, Index n_columns);
  Record record() const;

  Index n_columns() const { return n_columns_; }
  Index n_features() const { return std::ssize(columns_); }
  /// The column of each feature, ascending.
  const Rows& columns() const { return columns_; }
  /// A power of two that divides everything, and keeps unscaled data within the range of floats.
  double unit() const { return unit_; }
  bool keeps_gaps() const { return keeps_gaps_; }
  /// A typical change in each feature.
  const std::vector<double>& spreads() const { return spread_; }

  /// The same scaling of some of its features, in ascending order.
  Scaler for_features(std::span<const std::int32_t> features) const;

  /// From now on it leaves outliers as they are.
  void drop_limits();

  /// Writes rows x features, as floats or doubles.
  template <class T>
  void apply(const MatrixView& X, T* out) const {
    X.is_sparse() ? apply_sparse(X, out) : apply(X, 0, n_features(), out);
  }
  /// Writes rows x `width`: those features from `begin` on, of dense rows.
  template <class T>
  void apply(const MatrixView& X, Index begin, Index width, T* out) const;
  /// Scales some values of one feature.
  void apply(Index feature, std::span<const double> values, float* out) const;

  /// Adds each feature's value to its column's total. Copies of a column share it.
  void add_by_column(std::span<const double> by_feature, std::span<double> totals) const;

 private:
  /// Outliers of one sign that stay in order. Their distances from `origin` go from `nearest` to
  /// `furthest`, and they are moved out by 0 to `rise`. All are in scaled units, and have that
  /// sign.
  struct Ramp {
    Index feature;
    double origin;
    double nearest;
    double furthest;
    double rise;
  };

  void choose_columns(const std::vector<ColumnSummary>& summaries, Scaling scaling);
  void add_feature(const ColumnSummary& summary, Units units, Index n_rows);
  void set_factors();
  template <class In, class Out>
  void scale(const In* in, Index in_stride, Index n_rows, Index first, Index count, Out* out,
             Index out_stride) const;
  template <class T>
  void apply_sparse(const MatrixView& X, T* out) const;

  Index n_columns_ = 0;
  Rows columns_;
  std::vector<double> center_;
  std::vector<double> scale_;
  double unit_ = 1;
  /// 1 / scale / unit
  std::vector<double> factor_;
  /// In scaled units. A value beyond a fence becomes that side's value.
  std::vector<float> low_fence_;
  std::vector<float> low_value_;
  std::vector<float> high_fence_;
  std::vector<float> high_value_;
  /// In order of their features.
  std::vector<Ramp> ramps_;
  bool keeps_gaps_ = false;
  std::vector<double> spread_;
  /// Columns that copy another, and the feature of each.
  Rows copies_;
  Rows originals_;
};

/// Throws unless there is a feature.
void require_features(Index n_features, const MatrixView& X);

}  // namespace rpensemble::detail
