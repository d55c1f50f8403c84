#pragma once

#include "data/owned_matrix.hpp"
#include "format/record.hpp"

namespace rpensemble::detail {

/// Training rows that a model keeps, rounded as its file will hold them. A dense cell is its
/// column's offset plus a float, and past the first `n_whole` rows only the high half of that float
/// is kept.
class StoredRows {
 public:
  StoredRows() = default;
  StoredRows(const MatrixView& X, std::span<const std::int32_t> rows, Index n_whole, Job& job);
  StoredRows(const Record& record, Index n_rows, Index n_columns);
  void store(Record& record) const;

  MatrixView view() const { return matrix_.view(); }

 private:
  OwnedMatrix matrix_;
  /// Empty if the rows are kept as they are: sparse, or beyond the range of floats.
  std::vector<double> offsets_;
  Index n_whole_ = 0;
};

}  // namespace rpensemble::detail
