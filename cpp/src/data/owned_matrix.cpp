#include "data/owned_matrix.hpp"

#include <algorithm>
#include <tuple>

namespace rpensemble::detail {

OwnedMatrix::OwnedMatrix(std::vector<double> values, Rows columns, std::vector<Index> starts,
                         Index n_columns)
    : view_(MatrixView::sparse_rows(values.data(), columns.data(), starts.data(),
                                    std::ssize(starts) - 1, n_columns)) {
  auto parts = std::tuple(std::move(values), std::move(columns), std::move(starts));
  storage_ = std::make_shared<decltype(parts)>(std::move(parts));
}

OwnedMatrix::OwnedMatrix(const MatrixView& X, std::span<const std::int32_t> rows) {
  if (X.is_sparse()) {
    std::vector<double> values;
    Rows columns;
    std::vector<Index> starts = {0};
    for (const Index row : rows) {
      for_each_nonzero(X, row, [&](std::int32_t column, double value) {
        columns.push_back(column);
        values.push_back(value);
      });
      starts.push_back(std::ssize(values));
    }
    *this = OwnedMatrix(std::move(values), std::move(columns), std::move(starts), X.n_columns);
    return;
  }
  with_values(X, [&]<class T>(const T* values) {
    LargeArray<T> copy(std::ssize(rows) * X.n_columns);
    T* out = copy.data();
    for (const Index row : rows) {
      for (Index j = 0; j < X.n_columns; ++j)
        *out++ = values[row * X.row_stride + j * X.column_stride];
    }
    *this = OwnedMatrix(std::move(copy), std::ssize(rows), X.n_columns);
  });
}

OwnedMatrix OwnedMatrix::of_columns(const MatrixView& X, std::span<const std::int32_t> columns) {
  const Index width = std::ssize(columns);
  LargeArray<double> values(X.n_rows * width);
  for (Index row = 0; row < X.n_rows; ++row) {
    double* out = values.data() + row * width;
    if (!X.is_sparse()) {
      for (Index i = 0; i < width; ++i) out[i] = X.at(row, columns[i]);
      continue;
    }
    std::fill_n(out, width, 0.0);
    for_each_nonzero(X, row, [&](std::int32_t column, double value) {
      const auto place = std::ranges::lower_bound(columns, column);
      if (place != columns.end() && *place == column) out[place - columns.begin()] = value;
    });
  }
  return {std::move(values), X.n_rows, width};
}

}  // namespace rpensemble::detail
