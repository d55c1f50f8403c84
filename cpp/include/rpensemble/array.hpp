#pragma once

#include <utility>
#include <vector>

#include "rpensemble/matrix_view.hpp"

namespace rpensemble {

/// A row-major table of results: a std::vector that knows its shape.
template <class T>
struct Array : std::vector<T> {
  Array() = default;
  Array(std::vector<T> values, std::vector<Index> sizes)
      : std::vector<T>(std::move(values)), shape(std::move(sizes)) {}
  /// Of zeros.
  Array(Index n_rows, Index n_columns)
      : std::vector<T>(n_rows * n_columns), shape{n_rows, n_columns} {}

  /// The entry at a place on each axis, as in proba(row, k). As with [], nothing is checked.
  template <class... Places>
  const T& operator()(Places... places) const {
    Index at = 0;
    auto size = shape.begin();
    ((at = at * *size++ + places), ...);
    return (*this)[at];
  }

  std::vector<Index> shape;
};

}  // namespace rpensemble
