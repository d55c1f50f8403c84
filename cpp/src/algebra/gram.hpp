#pragma once

#include <Eigen/Core>
#include <functional>

#include "kernels/dispatch.hpp"
#include "support/job.hpp"

namespace rpensemble::detail {

using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Every row, or every column, of a matrix that is indexed.
inline const auto kAll = Eigen::indexing::all;

/// The values in place, so they have to outlive it.
template <class Values>
auto as_array(Values&& values) {
  using Value = std::decay_t<decltype(values[0])>;
  return Eigen::ArrayX<Value>::Map(values.data(), std::ssize(values));
}

/// Triangular products go in bands of this many columns.
constexpr Index kBand = 32;

/// C = A B, for row-major matrices with nothing between their rows.
template <class T>
kernels::Product<T> packed_product(const T* a, const T* b, T* c, Index rows, Index depth,
                                   Index width) {
  return {a, depth, 1, b, width, c, width, rows, depth, width};
}

inline void multiply(const kernels::Product<float>& product) {
  kernels::active().multiply_floats(product);
}
inline void multiply(const kernels::Product<double>& product) {
  kernels::active().multiply_doubles(product);
}

/// The inner products of n vectors, summed in the precision T. Only entries on and above the
/// diagonal are set, and rows are padded to whole vectors. entries(i, out) writes entry i, from 0
/// to `length`, of all the vectors.
template <class T>
RowMatrix gram_matrix(const std::function<void(Index, T*)>& entries, Index length, Index n,
                      Job& job);

/// Copies the upper triangle to the lower.
void mirror(RowMatrix& gram);

}  // namespace rpensemble::detail
