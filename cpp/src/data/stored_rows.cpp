#include "data/stored_rows.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace rpensemble::detail {
namespace {

/// To the nearest float without a low half. NaN stays NaN.
float high_half(float value) {
  const std::uint32_t bits = std::isnan(value) ? 0x7fc00000U : std::bit_cast<std::uint32_t>(value);
  return std::bit_cast<float>((bits + 0x8000U) & 0xffff0000U);
}

float from_offset(double value, double offset, bool whole) {
  const auto rest = static_cast<float>(value - offset);
  return whole ? rest : high_half(rest);
}

struct Offsets {
  std::vector<double> values;
  std::atomic<bool> in_range = true;
  /// Whether floats keep the digits in which the rows differ, offsets included.
  std::atomic<bool> floats_suffice = true;
};

/// A column far from 0 is measured from its least value.
void find_offsets(const MatrixView& X, std::span<const std::int32_t> rows, Offsets& offsets,
                  Job& job) {
  constexpr Index kWidth = 512;
  const auto measure = [&](Index begin, Index end, Index) {
    std::array<double, kWidth> lowest = {};
    std::array<double, kWidth> highest = {};
    lowest.fill(std::numeric_limits<double>::infinity());
    highest.fill(-std::numeric_limits<double>::infinity());
    with_values(X, [&](const auto* values) {
      for (const Index row : rows) {
        const auto* cells = values + row * X.row_stride + begin * X.column_stride;
        for (Index j = 0; j < end - begin; ++j) {
          lowest[j] = std::min<double>(lowest[j], cells[j * X.column_stride]);
          highest[j] = std::max<double>(highest[j], cells[j * X.column_stride]);
        }
      }
    });
    for (Index j = 0; j < end - begin; ++j) {
      const double range = highest[j] - lowest[j];
      const double size = std::max(-lowest[j], highest[j]);
      if (size > 1e37 || (range > 0 && range < 1e-30)) offsets.in_range = false;
      const bool is_narrow = range > 0 && range < 1e-3 * size && X.floats == nullptr;
      if (is_narrow) offsets.floats_suffice = false;
      if (0 <= range && range < 0.75 * size && size <= 1e37)
        offsets.values[begin + j] = is_narrow ? lowest[j] : static_cast<float>(lowest[j]);
    }
  };
  job.for_ranges(X.n_columns, kWidth, static_cast<double>(std::ssize(rows) * X.n_columns) / 2,
                 measure);
}

/// rest(row, column) is a cell less its offset.
template <class Rest>
OwnedMatrix with_offsets(Index n_rows, const std::vector<double>& offsets, bool single,
                         const Rest& rest, Job& job) {
  const Index p = std::ssize(offsets);
  const auto fill = [&]<class T>(LargeArray<T> values) {
    const auto fill_rows = [&](Index begin, Index end, Index) {
      for (Index i = begin; i < end; ++i) {
        T* out = values.data() + i * p;
        for (Index j = 0; j < p; ++j) out[j] = static_cast<T>(offsets[j] + rest(i, j));
      }
    };
    job.for_ranges(n_rows, ceil_div(1 << 16, p), static_cast<double>(n_rows * p), fill_rows);
    return OwnedMatrix(std::move(values), n_rows, p);
  };
  return single ? fill(LargeArray<float>(n_rows * p)) : fill(LargeArray<double>(n_rows * p));
}

}  // namespace

StoredRows::StoredRows(const MatrixView& X, std::span<const std::int32_t> rows, Index n_whole,
                       Job& job)
    : n_whole_(n_whole) {
  Offsets offsets = {std::vector<double>(X.is_sparse() ? 0 : X.n_columns)};
  if (!X.is_sparse()) find_offsets(X, rows, offsets, job);
  if (X.is_sparse() || !offsets.in_range) {
    matrix_ = OwnedMatrix(X, rows);
    return;
  }
  offsets_ = std::move(offsets.values);
  with_values(X, [&](const auto* values) {
    const auto rest = [values, X, rows, n_whole, offset = offsets_.data()](Index i, Index j) {
      return from_offset(values[rows[i] * X.row_stride + j * X.column_stride], offset[j],
                         i < n_whole);
    };
    matrix_ = with_offsets(std::ssize(rows), offsets_, offsets.floats_suffice, rest, job);
  });
}

StoredRows::StoredRows(const Record& record, Index n_rows, Index n_columns) {
  Job job({});
  if (record.has("starts")) {
    auto starts = record.list<Index>("starts", n_rows + 1);
    require_stored(starts[0] == 0 && std::ranges::is_sorted(starts), "starts");
    const Index n_stored = starts.back();
    matrix_ =
        OwnedMatrix(record.list<double>("values", n_stored),
                    record.list<std::int32_t>("columns", n_stored), std::move(starts), n_columns);
  } else if (record.has("values")) {
    const auto values = record.list<double>("values", n_rows * n_columns);
    matrix_ = OwnedMatrix({values.data(), n_rows, n_columns}, numbers_below(n_rows));
  } else {
    const auto halves = record.list<std::string>("halves", 2);
    require_stored(std::ssize(halves[0]) == 2 * n_rows * n_columns, "halves");
    offsets_ = record.list<double>("offsets", n_columns);
    n_whole_ = std::min(n_rows, std::ssize(halves[1]) / 2 / n_columns);
    const auto rest = [&](Index i, Index j) {
      const std::size_t at = 2 * (i * n_columns + j);
      std::uint16_t high = 0;
      std::uint16_t low = 0;
      std::memcpy(&high, &halves[0][at], 2);
      if (i < n_whole_) std::memcpy(&low, &halves[1][at], 2);
      return std::bit_cast<float>(std::uint32_t{high} << 16 | low);
    };
    matrix_ = with_offsets(n_rows, offsets_, record.between("single", false, true), rest, job);
  }
  check_matrix(view(), "the model's rows", true, {}, job);
}

void StoredRows::store(Record& record) const {
  const MatrixView X = view();
  if (X.is_sparse()) {
    const Index n_stored = X.row_starts[X.n_rows];
    record.set("values", std::span(X.doubles, n_stored))
        .set("columns", std::span(X.column_indices, n_stored));
    record.set("starts", std::span(X.row_starts, X.n_rows + 1));
    return;
  }
  if (offsets_.empty()) return record.set_field("values", dense_copy(X));
  const Index n_cells = X.n_rows * X.n_columns;
  std::vector<std::string> halves = {std::string(2 * n_cells, 0),
                                     std::string(2 * n_whole_ * X.n_columns, 0)};
  for (Index i = 0, cell = 0; i < X.n_rows; ++i) {
    for (Index j = 0; j < X.n_columns; ++j, ++cell) {
      const auto bits = std::bit_cast<std::array<std::uint16_t, 2>>(
          from_offset(X.at(i, j), offsets_[j], i < n_whole_));
      std::memcpy(&halves[0][2 * cell], &bits[1], 2);
      if (i < n_whole_) std::memcpy(&halves[1][2 * cell], bits.data(), 2);
    }
  }
  record.set("offsets", offsets_).set("single", X.floats != nullptr);
  record.set_field("halves", std::move(halves));
}

}  // namespace rpensemble::detail
