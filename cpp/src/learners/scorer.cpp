#include "learners/scorer.hpp"

#include <algorithm>

#include "algebra/gram.hpp"

namespace rpensemble::detail {

void ReferenceFeatures::multiply(const float* rows, Index n, float* products,
                                 float* squares) const {
  detail::multiply(packed_product(rows, columns, products, n, n_features, stride));
  const float share = 1 / static_cast<float>(n_features);
  std::transform(products, products + n * stride, products, [=](float x) { return x * share; });
  for (Index i = 0; i < n; ++i) {
    const float* row = rows + i * n_features;
    kernels::active().row_products(row, 0, 1, row, n_features, squares + i, 0);
    squares[i] *= share;
  }
}

void Reads::add(const Reads& other) {
  rows = rows || other.rows;
  products = products || other.products;
  Rows both;
  std::ranges::set_union(columns, other.columns, std::back_inserter(both));
  columns = std::move(both);
}

}  // namespace rpensemble::detail
