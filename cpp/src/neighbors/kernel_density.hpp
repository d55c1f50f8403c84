#pragma once

#include <vector>

#include "format/record.hpp"
#include "neighbors/box_tree.hpp"

namespace rpensemble::detail {

/// A Gaussian product-kernel density estimate, relative to its largest value on its own points.
class KernelDensity {
 public:
  KernelDensity() = default;
  /// `points` is row-major, with d columns.
  KernelDensity(const std::vector<double>& points, Index d, Job& job);

  [[nodiscard]] Index n_columns() const { return std::ssize(inverse_bandwidths_); }
  /// log(f(x) / sup f) for row-major points. `as_new` leaves out a point's own kernel, if it has
  /// one: in high dimension that outweighs all others, and new rows will have none.
  std::vector<double> log_relative(const std::vector<double>& points, bool as_new, Job& job) const;

  KernelDensity(const Record& record, Index d);
  [[nodiscard]] Record record() const;

 private:
  /// A rough cost of one point.
  [[nodiscard]] double nanoseconds() const;
  void in_bandwidths(const double* point, double* out) const;
  void merge_cells();
  void build_tree(Job& job);
  void find_peak(Job& job);
  [[nodiscard]] double log_sum(const double* point_in_bandwidths, bool as_new) const;

  /// 0 for a constant column.
  std::vector<double> inverse_bandwidths_;
  /// Row-major, in units of the bandwidths.
  std::vector<double> centers_;
  std::vector<double> masses_;
  double log_peak_ = 0;
  BoxTree tree_;
  std::vector<std::int32_t> tree_order_;
  std::vector<double> tree_masses_;
};

}  // namespace rpensemble::detail
