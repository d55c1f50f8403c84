#pragma once

#include <vector>

#include "kernels/table.hpp"
#include "support/buffer.hpp"
#include "support/job.hpp"

namespace rpensemble::detail {

/// Rounding errors grow with the distance from the centre. This one ignores outliers, and keeps
/// whole numbers whole.
std::vector<double> robust_center(const std::vector<double>& points, Index d, Job& job);

/// Points for brute force, with a single-precision copy that bounds their distances from below.
class PointTable {
 public:
  PointTable() = default;
  /// `points` is row-major.
  PointTable(std::vector<double> points, Index d, Job& job);

  kernels::PointTable view() const { return {n_, d_, points_.data()}; }
  /// The length of a row of bounds.
  Index stride() const { return round_up(n_, kSlab); }

  /// For each row-major query, a row of `bounds` and an offset, whose sum is at most the squared
  /// distance to each point. `scratch` is reused between calls.
  void bound_distances(const double* queries, Index n_queries, float* bounds, double* offsets,
                       Buffer<float>& scratch) const;

 private:
  static constexpr Index kSlab = 64;

  /// Writes a point in the copy's frame, and returns its squared length there.
  double to_frame(const double* point, float* out, Index stride) const;
  /// What is left of a squared length after the worst rounding of the single-precision product.
  double shrunk(double squared_length) const;

  Index n_ = 0;
  Index d_ = 0;
  std::vector<double> points_;
  std::vector<double> center_;
  /// [slab][coordinate, then the shrunk squared length][kSlab]
  Buffer<float> slabs_;
};

}  // namespace rpensemble::detail
