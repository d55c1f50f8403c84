#include "data/owned_matrix.hpp"

#include <algorithm>
#include <limits>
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

OwnedMatrix OwnedMatrix::edited(const MatrixView& X, const Rows& kept,
                                const std::function<void(Index, std::span<double>)>& edit,
                                Job& job) {
  const Index p = X.n_columns;
  const auto start_of = [&](Index row) {
    return X.is_sparse() ? X.row_starts[row] - X.row_starts[0] : row * p;
  };
  const auto fill = [&]<class T>(const T* values, T* out) {
    const auto edit_rows = [&](Index begin, Index end, Index) {
      std::vector<double> cells;
      for (Index row = begin; row < end; ++row) {
        const Index first = X.is_sparse() ? X.row_starts[row] : row * X.row_stride;
        const Index step = X.is_sparse() ? 1 : X.column_stride;
        cells.resize(start_of(row + 1) - start_of(row));
        for (Index i = 0; i < std::ssize(cells); ++i) cells[i] = values[first + i * step];
        edit(row, cells);
        T* written = out + start_of(row);
        constexpr double kLargest = std::numeric_limits<T>::max();
        for (Index i = 0; i < std::ssize(cells); ++i)
          written[i] = static_cast<T>(std::clamp(cells[i], -kLargest, kLargest));
        for (Index i = 0; X.is_sparse() && i < std::ssize(cells); ++i) {
          if (std::ranges::binary_search(kept, X.column_indices[first + i]))
            written[i] = values[first + i];
        }
        for (Index i = 0; !X.is_sparse() && i < std::ssize(kept); ++i)
          written[kept[i]] = values[first + kept[i] * step];
      }
    };
    job.for_ranges(X.n_rows, 8, 2 * static_cast<double>(start_of(X.n_rows)), edit_rows);
  };
  if (X.is_sparse()) {
    std::vector<double> values(start_of(X.n_rows));
    fill(X.doubles, values.data());
    return {std::move(values),
            Rows(X.column_indices + X.row_starts[0], X.column_indices + X.row_starts[X.n_rows]),
            collect(numbers_below(X.n_rows + 1), start_of), p};
  }
  OwnedMatrix result;
  with_values(X, [&]<class T>(const T* values) {
    LargeArray<T> copy(X.n_rows * p);
    fill(values, copy.data());
    result = OwnedMatrix(std::move(copy), X.n_rows, p);
  });
  return result;
}

}  // namespace rpensemble::detail
