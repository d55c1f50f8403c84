#include "learners/tile_layout.hpp"

#include <algorithm>

#include "kernels/dispatch.hpp"

namespace rpensemble::detail {

TileLayout::TileLayout(Reads reads, Index n_features, bool only_listed)
    : reads_(std::move(reads)), n_features_(n_features), only_listed_(only_listed) {
  // Transposing is quicker than picking out more than a few of the cells.
  all_columns_ = !only_listed && 3 * std::ssize(reads_.columns) > n_features;
  if (all_columns_) reads_.columns = {};
  if (reads_.columns.empty()) return;
  places_.resize(n_features);
  for (std::int32_t i = 0; i < std::ssize(reads_.columns); ++i) places_[reads_.columns[i]] = i;
}

void TileLayout::fill(Tile& tile, const float* rows, Index n, const ReferenceFeatures* reference,
                      Scratch& scratch) const {
  tile.n_rows = n;
  tile.n_features = n_features_;
  tile.rows = only_listed_ ? nullptr : rows;
  if (reads_.products) {
    float* products = room(scratch.products, n * reference->stride);
    reference->multiply(rows, n, products, room(scratch.squares, n));
    tile.reference = reference;
    tile.products = products;
    tile.squares = scratch.squares.data();
  }
  const Index count = all_columns_ ? n_features_ : std::ssize(reads_.columns);
  if (count == 0) return;
  if (!all_columns_ && !only_listed_) {
    float* picked = room(scratch.picked, n * count);
    for (Index i = 0; i < n; ++i) {
      const float* row = rows + i * n_features_;
      std::ranges::transform(reads_.columns, picked + i * count, [=](Index f) { return row[f]; });
    }
    rows = picked;
  }
  // An odd number of cache lines, so that the columns do not evict each other.
  tile.stride = (ceil_div(n, kernels::kPadding) | 1) * kernels::kPadding;
  float* columns = room(scratch.columns, count * tile.stride);
  kernels::active().transpose(rows, count, n, count, columns, tile.stride);
  tile.columns = columns;
  tile.places = places_.empty() ? nullptr : places_.data();
}

}  // namespace rpensemble::detail
