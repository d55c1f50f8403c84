// With more features than rows, a projection meets the training rows only within their span.
// Points are then embedded isometrically as (coordinates in the span, remainder outside it), and
// a projection has normal coefficients for both parts. Training rows have no remainder, so the
// search draws only the first part; prediction draws the rest.
#pragma once

#include <vector>

#include "support/buffer.hpp"
#include "support/job.hpp"

namespace rpensemble::detail {

/// An orthonormal basis of the span of the training rows. Rank 0 means that none is used.
struct Span {
  /// Writes the coordinates (rank x width) of each column of `points` (features x width).
  void locate(const float* points, Index n_features, Index width, float* coordinates) const;
  /// The same, leaving each point's remainder in its place.
  void split(float* points, Index n_features, Index width, float* coordinates) const;
  /// Adds to `points` the points with these coordinates.
  void add(const float* coordinates, Index n_features, Index width, float* points) const;

  Index rank = 0;
  /// features x rank, and then a vector of spare values
  Buffer<float> basis;
};

struct SpannedRows {
  Span span;
  /// rows x rank, and zero after each row's depth.
  Buffer<float> coordinates;
  std::vector<std::int32_t> depths;
};

/// `columns` is features x stride, and holds n rows padded with zeros.
SpannedRows find_span(const float* columns, Index n_features, Index n, Index stride, Job& job);

}  // namespace rpensemble::detail
