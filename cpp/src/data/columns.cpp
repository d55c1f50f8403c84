#include "data/columns.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "kernels/dispatch.hpp"
#include "support/buffer.hpp"

namespace rpensemble::detail {
namespace {

/// Past this, a sorting network leaves the cache and loses to std::sort.
constexpr Index kMostRowsForNetwork = 100'000;

void sort_and_visit(Index i, const Column& column, const ColumnVisitor& visit) {
  const auto end = std::ranges::remove_if(column.values, [](double x) { return std::isnan(x); });
  const std::span values(column.values.begin(), end.begin());
  std::ranges::sort(values);
  visit(i, {values, nullptr, column.n_zeros});
}

}  // namespace

SparseColumns::SparseColumns(const MatrixView& X, std::span<const std::int32_t> columns)
    : starts(columns.size() + 1) {
  std::vector<std::int32_t> places(X.n_columns, -1);
  for (std::int32_t i = 0; i < std::ssize(columns); ++i) places[columns[i]] = i;
  for (Index at = X.row_starts[0]; at < X.row_starts[X.n_rows]; ++at) {
    if (const Index place = places[X.column_indices[at]]; place >= 0) ++starts[place + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  rows.resize(starts.back());
  values.resize(starts.back());
  std::vector<Index> next = starts;
  for (std::int32_t i = 0; i < X.n_rows; ++i) {
    for (Index at = X.row_starts[i]; at < X.row_starts[i + 1]; ++at) {
      const Index place = places[X.column_indices[at]];
      if (place < 0) continue;
      rows[next[place]] = i;
      values[next[place]++] = X.doubles[at];
    }
  }
}

void for_each_column(const MatrixView& X, std::span<const std::int32_t> columns, Job& job,
                     const ColumnVisitor& visit) {
  const Index n = X.n_rows;
  const Index count = std::ssize(columns);
  if (count == 0) return;
  if (X.is_sparse()) {
    SparseColumns sparse(X, columns);
    const double cost = 50.0 * static_cast<double>(count + sparse.starts.back());
    job.for_ranges(count, 256, cost, [&](Index begin, Index end, Index) {
      for (Index i = begin; i < end; ++i) {
        const Index first = sparse.starts[i];
        const Index stored = sparse.starts[i + 1] - first;
        visit(i, {std::span(sparse.values).subspan(first, stored), sparse.rows.data() + first,
                  n - stored});
      }
    });
    return;
  }
  // Enough columns at once to use whole cache lines of a row-major matrix.
  const Index width = std::min<Index>(n < 1000 ? 32 : 8, ceil_div(count, job.n_threads()));
  std::vector<Buffer<double>> copies(job.n_threads());
  const double cost = 2.0 * static_cast<double>(n * count);
  job.for_ranges(count, width, cost, [&](Index begin, Index end, Index thread) {
    double* copy = room(copies[thread], width * n);
    with_values(X, [&](const auto* values) {
      constexpr Index kRows = 64;
      for (Index first = 0; first < n; first += kRows) {
        for (Index i = begin; i < end; ++i) {
          const auto* column = values + columns[i] * X.column_stride;
          for (Index row = first; row < std::min(n, first + kRows); ++row) {
            copy[(i - begin) * n + row] = column[row * X.row_stride];
          }
        }
      }
    });
    for (Index i = begin; i < end; ++i) visit(i, {std::span(copy + (i - begin) * n, n)});
  });
}

void for_each_sorted_column(const MatrixView& X, std::span<const std::int32_t> columns, Job& job,
                            const ColumnVisitor& visit) {
  const Index n = X.n_rows;
  if (X.is_sparse() || n > kMostRowsForNetwork) {
    for_each_column(X, columns, job,
                    [&](Index i, const Column& column) { sort_and_visit(i, column, visit); });
    return;
  }
  constexpr Index kWidth = kernels::kSortedColumns;
  constexpr double kLast = std::numeric_limits<double>::infinity();
  std::vector<Buffer<double>> buffers(job.n_threads());
  const auto sort_block = [&](Index begin, Index end, Index thread) {
    double* block = room(buffers[thread], (kWidth + 1) * n);
    std::array<Index, kWidth> offsets = {};
    for (Index i = 0; i < kWidth; ++i) {
      offsets[i] = columns[std::min(begin + i, end - 1)] * X.column_stride;
    }
    with_values(X, [&](const auto* values) {
      for (Index row = 0; row < n; ++row) {
        for (Index i = 0; i < kWidth; ++i) {
          const double value = values[row * X.row_stride + offsets[i]];
          block[row * kWidth + i] = value < kLast ? value : kLast;
        }
      }
    });
    kernels::active().sort_columns(block, n);
    double* sorted = block + kWidth * n;
    for (Index i = begin; i < end; ++i) {
      for (Index row = 0; row < n; ++row) sorted[row] = block[row * kWidth + i - begin];
      Index count = n;
      while (count > 0 && sorted[count - 1] == kLast) --count;
      visit(i, {std::span(sorted, count)});
    }
  };
  job.for_ranges(std::ssize(columns), kWidth, 4.0 * static_cast<double>(n * std::ssize(columns)),
                 sort_block);
}

std::vector<double> all_cells(const Column& column, Index n_rows) {
  std::vector<double> cells(n_rows);
  for (Index i = 0; i < std::ssize(column.values); ++i)
    cells[column.rows != nullptr ? column.rows[i] : i] = column.values[i];
  return cells;
}

double quantile(const Column& sorted, double share) {
  const Index n = std::ssize(sorted.values) + sorted.n_zeros;
  if (n == 0) return 0;
  const Index n_negative =
      sorted.n_zeros > 0 ? std::ranges::lower_bound(sorted.values, 0.0) - sorted.values.begin() : n;
  const auto ranked = [&](Index rank) {
    if (rank < n_negative) return sorted.values[rank];
    return rank < n_negative + sorted.n_zeros ? 0 : sorted.values[rank - sorted.n_zeros];
  };
  const double place = share * static_cast<double>(n - 1);
  const auto rank = static_cast<Index>(place);
  const double part = place - static_cast<double>(rank);
  const double below = ranked(rank);
  return part > 0 ? below + (ranked(rank + 1) * part - below * part) : below;
}

}  // namespace rpensemble::detail
