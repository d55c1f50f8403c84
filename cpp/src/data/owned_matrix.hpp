#pragma once

#include <span>
#include <vector>

#include "data/matrix.hpp"
#include "format/record.hpp"

namespace rpensemble::detail {

/// A copy of some rows of a matrix, sparse if that was.
class OwnedMatrix {
 public:
  OwnedMatrix() = default;
  OwnedMatrix(const MatrixView& X, std::span<const std::int32_t> rows);
  /// Dense, and in single precision if that costs no column the digits in which its rows differ.
  static OwnedMatrix compact(const MatrixView& X, std::span<const std::int32_t> rows, Job& job);
  /// Dense, and only some columns, in ascending order.
  static OwnedMatrix of_columns(const MatrixView& X, std::span<const std::int32_t> columns);

  OwnedMatrix(const Record& record, Index n_rows, Index n_columns);
  void store(Record& record) const;

  [[nodiscard]] MatrixView view() const;

 private:
  OwnedMatrix(Index n_rows, Index n_columns) : n_rows_(n_rows), n_columns_(n_columns) {}

  Index n_rows_ = 0;
  Index n_columns_ = 0;
  /// One of these holds the values.
  std::vector<float> floats_;
  std::vector<double> doubles_;
  std::vector<std::int32_t> columns_;
  std::vector<Index> starts_;
};

}  // namespace rpensemble::detail
