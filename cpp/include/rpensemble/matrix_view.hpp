#pragma once

#include <cstdint>

namespace rpensemble {

using Index = std::int64_t;

/// Borrowed, read-only rows of features: dense with any strides, or compressed sparse rows.
/// The memory has to outlive only the call that it is passed to.
struct MatrixView {
  MatrixView() = default;

  /// Dense and row-major.
  MatrixView(const double* values, Index rows, Index columns)
      : MatrixView(values, rows, columns, columns, 1) {}
  MatrixView(const float* values, Index rows, Index columns)
      : MatrixView(values, rows, columns, columns, 1) {}

  /// Dense, with strides counted in elements.
  MatrixView(const double* values, Index rows, Index columns, Index row_step, Index column_step)
      : n_rows(rows),
        n_columns(columns),
        doubles(values),
        row_stride(row_step),
        column_stride(column_step) {}
  MatrixView(const float* values, Index rows, Index columns, Index row_step, Index column_step)
      : n_rows(rows),
        n_columns(columns),
        floats(values),
        row_stride(row_step),
        column_stride(column_step) {}

  /// Row i holds values[j] in column indices[j] for starts[i] <= j < starts[i + 1], with the
  /// columns of a row ascending. Only the projection ensembles take sparse rows.
  static MatrixView sparse_rows(const double* values, const std::int32_t* indices,
                                const Index* starts, Index rows, Index columns) {
    MatrixView view(values, rows, columns, 0, 0);
    view.column_indices = indices;
    view.row_starts = starts;
    return view;
  }

  [[nodiscard]] bool is_sparse() const { return row_starts != nullptr; }

  /// For dense views only.
  [[nodiscard]] double at(Index row, Index column) const {
    const Index offset = row * row_stride + column * column_stride;
    return floats != nullptr ? floats[offset] : doubles[offset];
  }

  Index n_rows = 0;
  Index n_columns = 0;
  const double* doubles = nullptr;
  const float* floats = nullptr;
  Index row_stride = 0;
  Index column_stride = 0;
  const std::int32_t* column_indices = nullptr;
  const Index* row_starts = nullptr;
};

}  // namespace rpensemble
