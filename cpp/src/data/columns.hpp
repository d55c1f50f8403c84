// Reading a matrix a column at a time.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "data/matrix.hpp"

namespace rpensemble::detail {

/// One column: its stored values, and a number of zeros beside them.
struct Column {
  std::span<double> values;
  const std::int32_t* rows = nullptr;  ///< of the values; null if all rows are stored
  Index n_zeros = 0;
};

/// Some columns of a sparse matrix, given in ascending order.
struct SparseColumns {
  SparseColumns(const MatrixView& X, std::span<const std::int32_t> columns);

  std::vector<Index> starts;
  Rows rows;
  std::vector<double> values;
};

/// Receives a copy of the i-th of the columns asked for.
using ColumnVisitor = std::function<void(Index i, const Column&)>;

/// In parallel, for columns in ascending order.
void for_each_column(const MatrixView& X, std::span<const std::int32_t> columns, Job& job,
                     const ColumnVisitor& visit);
/// The same with the stored values in ascending order, without NaN and without their rows.
void for_each_sorted_column(const MatrixView& X, std::span<const std::int32_t> columns, Job& job,
                            const ColumnVisitor& visit);

/// With its zeros, for a column that is not sorted.
std::vector<double> all_cells(const Column& column, Index n_rows);

/// Of a sorted column, interpolated; 0 if it is empty.
double quantile(const Column& sorted, double share);

}  // namespace rpensemble::detail
