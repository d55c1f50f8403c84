#pragma once

#include <vector>

#include "format/record.hpp"
#include "neighbors/box_tree.hpp"
#include "neighbors/wide_table.hpp"

namespace rpensemble::detail {

/// A Gaussian product-kernel density estimate, relative to its largest value on its own points.
class KernelDensity {
 public:
  KernelDensity() = default;
  /// `points` is row-major, with d columns.
  KernelDensity(std::vector<double> points, Index d, Job& job);

  Index n_columns() const { return std::ssize(inverse_bandwidths_); }
  /// log(f(x) / sup f) for some points. `as_new` leaves out a point's own kernel, if it has
  /// one: in high dimension that outweighs all others, and new rows will have none.
  std::vector<double> log_relative(const Queries& points, bool as_new, Job& job) const;

  KernelDensity(const Record& record, Index d);
  Record record() const;

 private:
  /// A rough cost of one point.
  double nanoseconds() const;
  bool is_wide() const { return n_columns() >= WideTable::kLeastDimension; }
  const std::vector<double>& centers() const { return is_wide() ? wide_.points() : centers_; }
  /// In place, for some rows of coordinates [first, first + count).
  void to_bandwidths(double* points, Index n, Index first, Index count) const;
  void merge_cells(Job& job);
  void build_index(Job& job);
  void find_peak(Job& job);
  /// For points in units of the bandwidths.
  std::vector<double> log_sums(const Queries& points, bool as_new, Job& job) const;
  void log_sums_by_table(const Queries& points, Index begin, Index end, bool as_new, double* out,
                         Job& job) const;

  /// 0 for a constant column.
  std::vector<double> inverse_bandwidths_;
  /// Row-major, in units of the bandwidths. Long ones are in wide_ instead.
  std::vector<double> centers_;
  std::vector<double> masses_;
  double log_peak_ = 0;
  WideTable wide_;
  BoxTree tree_;
  std::vector<std::int32_t> tree_order_;
  std::vector<double> tree_masses_;
};

}  // namespace rpensemble::detail
