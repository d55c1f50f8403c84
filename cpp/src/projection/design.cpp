#include "projection/design.hpp"

#include <algorithm>

#include "kernels/lane_buffer.hpp"

namespace rpensemble::detail {

bool stays_sparse(const MatrixView& X) {
  return X.is_sparse() && X.n_rows * X.n_columns > Index{1} << 24;
}

Design::Design(const MatrixView& X, Scaler scaler, const DesignSpec& spec, Job& job)
    : spec_(spec),
      frame_{std::move(scaler), {}},
      n_(X.n_rows),
      column_stride_(round_up(n_, kernels::kMaxLanes)) {
  frame_.scaler.taming = spec.taming;
  if (stays_sparse(X)) {
    keep_sparse(X);
    return;
  }
  // Past this, the n^3 factorisation costs more than a search saves.
  constexpr Index kMostSpannedRows = 3000;
  const Index p = n_features();
  const bool spanned = spec.for_dense && n_ <= kMostSpannedRows && p - n_ >= spec.least_remainder;
  if (spec.for_axis || spanned) {
    columns_.resize(p * column_stride_);
    frame_.scaler.transform(X, columns_.data(), 1, column_stride_, job);
  }
  if (spanned) {
    SpannedRows rows = find_span(columns_.data(), p, n_, column_stride_, job);
    frame_.span = std::move(rows.span);
    coordinates_ = std::move(rows.coordinates);
    depths_ = std::move(rows.depths);
    if (!spec.for_axis) columns_ = {};
  } else if (spec.for_dense) {
    coordinates_.resize(n_ * p);
    frame_.scaler.transform(X, coordinates_.data(), p, 1, job);
  }
}

void Design::keep_sparse(const MatrixView& X) {
  const SparseColumns sparse(X);
  const Scaler& scaler = frame_.scaler;
  starts_.push_back(0);
  for (const Index j : scaler.columns) {
    zeros_.push_back(scaler.transform(0, j));
    for (Index at = sparse.starts[j]; at < sparse.starts[j + 1]; ++at) {
      rows_.push_back(sparse.rows[at]);
      differences_.push_back(scaler.transform(sparse.values[at], j) - zeros_.back());
    }
    starts_.push_back(std::ssize(rows_));
  }
}

float* Design::project(const Shape& shape, const Draws& draws, const Layout& layout, Index n_rows,
                       Scratch& scratch) const {
  if (shape.support == 0) {
    return project(scratch.drawer.leading(shape, frame_, draws), shape.d, layout, n_rows, scratch);
  }
  float* z = lane_room(scratch.z, n_, shape.d);
  float* gathered = shape.mixes ? lane_room(scratch.gathered, n_, shape.support) : z;
  gather(draws, shape.support, layout, gathered, scratch);
  if (shape.mixes) {
    kernels::active().mix(gathered, n_rows, shape.support,
                          scratch.drawer.leading(shape, frame_, draws), shape.d, z);
  }
  return z;
}

float* Design::project(const float* coefficients, Index d, const Layout& layout, Index n_rows,
                       Scratch& scratch) const {
  const Index width = d * lanes();
  float* z = lane_room(scratch.z, n_, d);
  if (!starts_.empty()) {
    // The rows are summed in their own order, which the layout then changes.
    float* sums = lane_room(scratch.gathered, n_ + 1, d);
    project_sparse(coefficients, width, sums);
    for (Index i = 0; i < n_rows; ++i) {
      const float* row = sums + layout.order()[i] * width;
      std::transform(row, row + width, sums + n_ * width, z + i * width, std::plus());
    }
    return z;
  }
  kernels::active().multiply_floats({.a = coordinates_.data(),
                                     .a_row_stride = frame_.n_coordinates(),
                                     .a_column_stride = 1,
                                     .b = coefficients,
                                     .b_stride = width,
                                     .c = z,
                                     .c_stride = width,
                                     .rows = n_rows,
                                     .depth = frame_.n_coordinates(),
                                     .width = width,
                                     .a_rows = layout.order().data(),
                                     .a_depths = depths_.empty() ? nullptr : depths_.data()});
  return z;
}

/// Row i of `sums` gets the projected differences of row i, and row n the projected zeros.
void Design::project_sparse(const float* coefficients, Index width, float* sums) const {
  const kernels::Table& kernel = kernels::active();
  std::fill_n(sums, n_ * width, 0.0F);
  for (Index f = 0; f < n_features(); ++f) {
    kernel.scatter_add(coefficients + f * width, width, rows_.data() + starts_[f],
                       differences_.data() + starts_[f], starts_[f + 1] - starts_[f], sums);
  }
  kernel.multiply_floats({.a = zeros_.data(),
                          .a_column_stride = 1,
                          .b = coefficients,
                          .b_stride = width,
                          .c = sums + n_ * width,
                          .rows = 1,
                          .depth = n_features(),
                          .width = width});
}

void Design::gather(const Draws& draws, Index support, const Layout& layout, float* out,
                    Scratch& scratch) const {
  const Index n_lanes = lanes();
  if (!starts_.empty()) {
    float* first_row = out;
    for (Index j = 0; j < support * n_lanes; ++j) {
      first_row[j] = zeros_[draws.features[j % n_lanes * support + j / n_lanes]];
    }
    const Index width = support * n_lanes;
    for (Index i = 1; i < n_; ++i) std::copy_n(first_row, width, out + i * width);
    for (Index j = 0; j < width; ++j) {
      const Index f = draws.features[j % n_lanes * support + j / n_lanes];
      for (Index at = starts_[f]; at < starts_[f + 1]; ++at) {
        out[layout.positions()[rows_[at]] * width + j] += differences_[at];
      }
    }
    return;
  }
  gather_features(columns_.data(), column_stride_, draws, support, n_, layout.positions().data(),
                  scratch.columns, out);
}

void gather_features(const float* columns, Index stride, const Draws& draws, Index support, Index n,
                     const std::int32_t* positions, std::vector<const float*>& pointers,
                     float* out) {
  const Index n_lanes = lanes();
  pointers.resize(support * n_lanes);
  for (Index lane = 0; lane < n_lanes; ++lane) {
    for (Index j = 0; j < support; ++j) {
      pointers[j * n_lanes + lane] = columns + draws.features[lane * support + j] * stride;
    }
  }
  kernels::active().gather(pointers.data(), support, n, positions, out);
}

}  // namespace rpensemble::detail
