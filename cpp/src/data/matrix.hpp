// Reading and checking the caller's matrices.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rpensemble/matrix_view.hpp"
#include "support/job.hpp"

namespace rpensemble::detail {

/// Rows and columns are numbered in 32 bits.
constexpr Index kMostRows = 1'000'000'000;
constexpr Index kMostColumns = 100'000'000;

/// Calls body with the values of a dense view, as floats or doubles.
template <class Body>
void with_values(const MatrixView& X, const Body& body) {
  if (X.floats != nullptr) {
    body(X.floats);
  } else {
    body(X.doubles);
  }
}

/// Rows [begin, end) of a view.
MatrixView row_range(const MatrixView& X, Index begin, Index end);

/// A dense view as row-major doubles.
std::vector<double> dense_copy(const MatrixView& X);

/// Checks the shape, the sparse structure and every value. `name` is the argument's.
void check_matrix(const MatrixView& X, std::string_view name, bool allow_nan,
                  const std::vector<std::string>& feature_names, Job& job);

/// One column: its stored values, and a number of zeros beside them.
struct Column {
  std::span<double> values;
  const std::int32_t* rows = nullptr;  ///< of the values; null if all rows are stored
  Index n_zeros = 0;
};

/// A sparse matrix by columns.
struct SparseColumns {
  SparseColumns() = default;
  explicit SparseColumns(const MatrixView& X);

  std::vector<Index> starts;
  std::vector<std::int32_t> rows;
  std::vector<double> values;
};

/// Calls visit(j, column) for each column, in parallel, with a copy that it may reorder.
void for_each_column(const MatrixView& X, Job& job,
                     const std::function<void(Index, const Column&)>& visit);

}  // namespace rpensemble::detail
