#include "neighbors/point_table.hpp"

#include <algorithm>
#include <limits>

#include "algebra/gram.hpp"
#include "data/columns.hpp"

namespace rpensemble::detail {

std::vector<double> robust_center(const std::vector<double>& points, Index d, Job& job) {
  const Index n = std::ssize(points) / d;
  const Index size = std::min<Index>(n, 15);
  std::vector<double> center(d);
  for_each_sorted_column(
      {points.data(), size, d, n / size * d, 1}, numbers_below(d), job,
      [&](Index j, const Column& sorted) { center[j] = sorted.values[size / 2]; });
  return center;
}

PointTable::PointTable(std::vector<double> points, Index d, Job& job)
    : n_(std::ssize(points) / d),
      d_(d),
      points_(std::move(points)),
      center_(robust_center(points_, d, job)) {
  slabs_.resize(stride() * (d + 1));
  for (Index i = 0; i < stride(); ++i) {
    float* column = &slabs_[i / kSlab * kSlab * (d + 1) + i % kSlab];
    column[d * kSlab] = i < n_
                            ? static_cast<float>(shrunk(to_frame(&points_[i * d], column, kSlab)))
                            : std::numeric_limits<float>::infinity();
  }
}

double PointTable::to_frame(const double* point, float* out, Index stride) const {
  // Clamping moves no two points apart, so the bounds hold, and it keeps every product finite.
  constexpr double kLargest = 1e13;
  double squared_length = 0;
  for (Index j = 0; j < d_; ++j) {
    const double value = std::clamp(point[j] - center_[j], -kLargest, kLargest);
    out[j * stride] = static_cast<float>(value);
    squared_length += value * value;
  }
  return squared_length;
}

double PointTable::shrunk(double squared_length) const {
  // d + 1 roundings in the sum and three in its terms, on at most 2 (|q|^2 + |x|^2); the absolute
  // term covers underflow.
  const auto roundings = static_cast<double>(d_ + 8);
  return squared_length * (1 - roundings * std::numeric_limits<float>::epsilon()) -
         roundings * 1e-30;
}

void PointTable::bound_distances(const double* queries, Index n_queries, float* bounds,
                                 double* offsets, Buffer<float>& scratch) const {
  // |q - x|^2 = (-2 q, 1) . (x, |x|^2) + |q|^2
  const Index depth = d_ + 1;
  float* rows = room(scratch, n_queries * depth);
  for (Index q = 0; q < n_queries; ++q) {
    float* row = rows + q * depth;
    offsets[q] = shrunk(to_frame(queries + q * d_, row, 1));
    for (Index j = 0; j < d_; ++j) row[j] *= -2;
    row[d_] = 1;
  }
  for (Index first = 0; first < n_; first += kSlab) {
    auto product =
        packed_product(rows, &slabs_[first * depth], bounds + first, n_queries, depth, kSlab);
    product.c_stride = stride();
    multiply(product);
  }
}

}  // namespace rpensemble::detail
