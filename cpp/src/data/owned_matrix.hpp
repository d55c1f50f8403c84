#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "data/matrix.hpp"
#include "support/buffer.hpp"

namespace rpensemble::detail {

/// A matrix that owns its values, which never change. Copies share them.
class OwnedMatrix {
 public:
  OwnedMatrix() = default;
  /// Some rows of X, sparse if that is.
  OwnedMatrix(const MatrixView& X, std::span<const std::int32_t> rows);
  /// Dense, and only some columns, in ascending order.
  static OwnedMatrix of_columns(const MatrixView& X, std::span<const std::int32_t> columns);
  /// A copy in which edit(row, cells) has changed each row, but for the ascending `kept` columns.
  /// Of a sparse row it gets only the stored cells.
  static OwnedMatrix edited(const MatrixView& X, const Rows& kept,
                            const std::function<void(Index, std::span<double>)>& edit, Job& job);
  /// Row-major.
  template <class T>
  OwnedMatrix(LargeArray<T> values, Index n_rows, Index n_columns)
      : view_(values.data(), n_rows, n_columns),
        storage_(std::make_shared<LargeArray<T>>(std::move(values))) {}
  /// As in MatrixView::sparse_rows.
  OwnedMatrix(std::vector<double> values, Rows columns, std::vector<Index> starts, Index n_columns);

  MatrixView view() const { return view_; }

 private:
  MatrixView view_;
  std::shared_ptr<const void> storage_;
};

/// Where a cell that OwnedMatrix::edited hands over belongs.
inline Index column_of(const MatrixView& X, Index row, Index cell) {
  return X.is_sparse() ? X.column_indices[X.row_starts[row] + cell] : cell;
}

}  // namespace rpensemble::detail
