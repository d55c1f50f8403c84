#include "data/owned_matrix.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

namespace rpensemble::detail {
namespace {

template <class T>
std::vector<T> dense_rows(const MatrixView& X, std::span<const std::int32_t> rows) {
  std::vector<T> copy;
  copy.reserve(rows.size() * X.n_columns);
  with_values(X, [&](const auto* values) {
    for (const Index row : rows) {
      const auto* first = values + row * X.row_stride;
      if (X.column_stride == 1) {
        copy.insert(copy.end(), first, first + X.n_columns);
        continue;
      }
      for (Index j = 0; j < X.n_columns; ++j)
        copy.push_back(static_cast<T>(first[j * X.column_stride]));
    }
  });
  return copy;
}

bool floats_suffice(const MatrixView& X, std::span<const std::int32_t> rows, Job& job) {
  constexpr Index kWidth = 512;
  std::atomic<bool> suffice = true;
  const auto check = [&](Index begin, Index end, Index) {
    std::array<double, kWidth> lowest = {};
    std::array<double, kWidth> highest = {};
    lowest.fill(std::numeric_limits<double>::infinity());
    highest.fill(-std::numeric_limits<double>::infinity());
    for (const Index row : rows) {
      const double* values = X.doubles + row * X.row_stride + begin * X.column_stride;
      for (Index j = 0; j < end - begin; ++j) {
        lowest[j] = std::min(lowest[j], values[j * X.column_stride]);
        highest[j] = std::max(highest[j], values[j * X.column_stride]);
      }
    }
    for (Index j = 0; j < end - begin; ++j) {
      const double range = highest[j] - lowest[j];
      const double size = std::max(-lowest[j], highest[j]);
      if (size > 1e30 || (range > 0 && (range < 1e-3 * size || size < 1e-25))) suffice = false;
    }
  };
  job.for_ranges(X.n_columns, kWidth, static_cast<double>(std::ssize(rows) * X.n_columns) / 2,
                 check);
  return suffice;
}

}  // namespace

OwnedMatrix::OwnedMatrix(const MatrixView& X, std::span<const std::int32_t> rows)
    : OwnedMatrix(std::ssize(rows), X.n_columns) {
  if (X.is_sparse()) {
    starts_.push_back(0);
    for (const Index row : rows) {
      for_each_nonzero(X, row, [&](std::int32_t column, double value) {
        columns_.push_back(column);
        doubles_.push_back(value);
      });
      starts_.push_back(std::ssize(doubles_));
    }
  } else if (X.floats != nullptr) {
    floats_ = dense_rows<float>(X, rows);
  } else {
    doubles_ = dense_rows<double>(X, rows);
  }
}

OwnedMatrix OwnedMatrix::compact(const MatrixView& X, std::span<const std::int32_t> rows,
                                 Job& job) {
  if (X.is_sparse() || X.floats != nullptr || !floats_suffice(X, rows, job)) return {X, rows};
  OwnedMatrix result(std::ssize(rows), X.n_columns);
  result.floats_ = dense_rows<float>(X, rows);
  return result;
}

OwnedMatrix OwnedMatrix::of_columns(const MatrixView& X, std::span<const std::int32_t> columns) {
  const Index width = std::ssize(columns);
  OwnedMatrix result(X.n_rows, width);
  result.doubles_.resize(X.n_rows * width);
  for (Index row = 0; row < X.n_rows; ++row) {
    double* out = &result.doubles_[row * width];
    if (!X.is_sparse()) {
      for (Index i = 0; i < width; ++i) out[i] = X.at(row, columns[i]);
      continue;
    }
    for_each_nonzero(X, row, [&](std::int32_t column, double value) {
      const auto place = std::ranges::lower_bound(columns, column);
      if (place != columns.end() && *place == column) out[place - columns.begin()] = value;
    });
  }
  return result;
}

OwnedMatrix::OwnedMatrix(const Record& record, Index n_rows, Index n_columns)
    : OwnedMatrix(n_rows, n_columns) {
  if (record.has("starts")) {
    starts_ = record.list<Index>("starts", n_rows + 1);
    require_stored(starts_[0] == 0 && std::ranges::is_sorted(starts_), "starts");
    columns_ = record.list<std::int32_t>("columns", starts_.back());
    doubles_ = record.list<double>("values", starts_.back());
  } else if (record.holds<float>("values")) {
    floats_ = record.list<float>("values", n_rows * n_columns);
  } else {
    doubles_ = record.list<double>("values", n_rows * n_columns);
  }
  Job job({});
  check_matrix(view(), "the model's rows", true, {}, job);
}

void OwnedMatrix::store(Record& record) const {
  record.set_field("values", floats_.empty() ? Record::Field(doubles_) : Record::Field(floats_));
  if (!starts_.empty()) record.set("columns", columns_).set("starts", starts_);
}

MatrixView OwnedMatrix::view() const {
  if (!starts_.empty()) {
    return MatrixView::sparse_rows(doubles_.data(), columns_.data(), starts_.data(), n_rows_,
                                   n_columns_);
  }
  if (floats_.empty()) return {doubles_.data(), n_rows_, n_columns_};
  return {floats_.data(), n_rows_, n_columns_};
}

}  // namespace rpensemble::detail
