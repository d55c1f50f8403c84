#include "data/matrix.hpp"

#include <cmath>
#include <numeric>

#include "support/buffer.hpp"
#include "support/check.hpp"

namespace rpensemble::detail {
namespace {

/// x - x is 0 for finite x and NaN otherwise, so one vectorised sum tests a whole run.
template <class T>
bool run_is_finite(const T* values, Index n, Index stride) {
  T sum = 0;
  if (stride == 1) {
#pragma omp simd reduction(+ : sum)
    for (Index i = 0; i < n; ++i) sum += values[i] * 0;
  } else {
    for (Index i = 0; i < n; ++i) sum += values[i * stride] * 0;
  }
  return sum == 0;
}

bool dense_is_finite(const MatrixView& X) {
  bool finite = true;
  with_values(X, [&](const auto* values) {
    if (X.column_stride == 1 && X.row_stride == X.n_columns) {
      finite = run_is_finite(values, X.n_rows * X.n_columns, 1);
    } else if (X.row_stride == 1) {
      for (Index j = 0; j < X.n_columns; ++j) {
        finite = finite && run_is_finite(values + j * X.column_stride, X.n_rows, 1);
      }
    } else {
      for (Index i = 0; i < X.n_rows; ++i) {
        finite = finite && run_is_finite(values + i * X.row_stride, X.n_columns, X.column_stride);
      }
    }
  });
  return finite;
}

void check_sparse_row(const MatrixView& X, std::string_view name, Index row) {
  require(0 <= X.row_starts[row] && X.row_starts[row] <= X.row_starts[row + 1], "The start of row ",
          row, " of sparse ", name, " is out of order. Pass a valid CSR matrix.");
  Index previous = -1;
  for (Index at = X.row_starts[row]; at < X.row_starts[row + 1]; ++at) {
    require(previous < X.column_indices[at] && X.column_indices[at] < X.n_columns, "Row ", row,
            " of sparse ", name, " has column ", X.column_indices[at], " out of order or range. ",
            "Sort each row's columns and sum the duplicates.");
    previous = X.column_indices[at];
  }
}

}  // namespace

MatrixView row_range(const MatrixView& X, Index begin, Index end) {
  MatrixView rows = X;
  rows.n_rows = end - begin;
  if (X.is_sparse()) {
    rows.row_starts += begin;
  } else if (X.floats != nullptr) {
    rows.floats += begin * X.row_stride;
  } else {
    rows.doubles += begin * X.row_stride;
  }
  return rows;
}

std::vector<double> dense_copy(const MatrixView& X) {
  std::vector<double> copy(X.n_rows * X.n_columns);
  for (Index i = 0; i < X.n_rows; ++i)
    for_each_nonzero(X, i, [&](Index j, double value) { copy[i * X.n_columns + j] = value; });
  return copy;
}

bool check_matrix(const MatrixView& X, std::string_view name, bool allow_nan,
                  const std::vector<std::string>& feature_names, Job& job) {
  require(0 <= X.n_rows && X.n_rows <= kMostRows && 1 <= X.n_columns && X.n_columns <= kMostColumns,
          name, " has ", X.n_rows, " rows and ", X.n_columns, " columns. Pass at most ", kMostRows,
          " rows and from 1 to ", kMostColumns, " columns.");
  require(X.n_rows == 0 || X.is_sparse() || X.doubles != nullptr || X.floats != nullptr, name,
          " points to no values. Build the MatrixView from your data.");

  bool has_gaps = false;
  const auto check_value = [&](double value, Index row, Index column) {
    has_gaps = has_gaps || std::isnan(value);
    if (std::isfinite(value) || (allow_nan && std::isnan(value))) return;
    const std::string place =
        column < std::ssize(feature_names) ? text("'", feature_names[column], "'") : text(column);
    require(!std::isnan(value), name, " contains NaN in column ", place, " (row ", row,
            "). Impute the missing values, or use AutoProjectionClassifier, which accepts them.");
    throw InvalidArgument(text(name, " contains infinity in column ", place, " (row ", row,
                               "). Replace it with a finite value, or drop the row."));
  };
  // One thread, so that the first bad value is the one reported.
  const Index step = ceil_div(Index{1} << 22, X.n_columns);
  job.for_ranges(X.n_rows, step, Threads::one, [&](Index begin, Index end, Index) {
    if (!X.is_sparse() && dense_is_finite(row_range(X, begin, end))) return;
    for (Index i = begin; i < end; ++i) {
      if (X.is_sparse()) {
        check_sparse_row(X, name, i);
        for (Index at = X.row_starts[i]; at < X.row_starts[i + 1]; ++at) {
          check_value(X.doubles[at], i, X.column_indices[at]);
        }
        continue;
      }
      for (Index j = 0; j < X.n_columns; ++j) check_value(X.at(i, j), i, j);
    }
  });
  return has_gaps;
}

Rows numbers_below(Index end) {
  std::vector<std::int32_t> numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Rows evenly_below(Index end, Index most) {
  Rows numbers = numbers_below(std::min(end, most));
  for (auto& number : numbers)
    number = static_cast<std::int32_t>(number * end / std::ssize(numbers));
  return numbers;
}

}  // namespace rpensemble::detail
