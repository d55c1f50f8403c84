// Reading and checking the caller's matrices.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "rpensemble/matrix_view.hpp"
#include "support/job.hpp"
#include "support/lists.hpp"

namespace rpensemble::detail {

/// Rows and columns are numbered in 32 bits.
constexpr Index kMostRows = 1'000'000'000;
constexpr Index kMostColumns = 100'000'000;

using Rows = std::vector<std::int32_t>;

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

/// As row-major doubles.
std::vector<double> dense_copy(const MatrixView& X);

/// Checks the shape, the sparse structure and every value. `name` is the argument's.
/// Returns whether there is a NaN.
bool check_matrix(const MatrixView& X, std::string_view name, bool allow_nan,
                  const std::vector<std::string>& feature_names, Job& job);

/// Calls visit(column, value) for the cells of a row that are not 0.
template <class Visit>
void for_each_nonzero(const MatrixView& X, Index row, const Visit& visit) {
  if (X.is_sparse()) {
    for (Index at = X.row_starts[row]; at < X.row_starts[row + 1]; ++at) {
      if (X.doubles[at] != 0) visit(X.column_indices[at], X.doubles[at]);
    }
    return;
  }
  for (std::int32_t j = 0; j < X.n_columns; ++j) {
    if (const double value = X.at(row, j); value != 0) visit(j, value);
  }
}

/// 0, 1, 2 and so on: all rows, or all columns.
Rows numbers_below(Index end);
/// At most so many of those, evenly spread.
Rows evenly_below(Index end, Index most);
/// Those that `keeps` accepts.
template <class Keeps>
Rows numbers_where(Index end, const Keeps& keeps) {
  Rows numbers = numbers_below(end);
  std::erase_if(numbers, std::not_fn(keeps));
  return numbers;
}

/// How many of some ascending numbers lie below this one.
inline std::int32_t place_among(const Rows& numbers, Index number) {
  return static_cast<std::int32_t>(std::ranges::lower_bound(numbers, number) - numbers.begin());
}

}  // namespace rpensemble::detail
