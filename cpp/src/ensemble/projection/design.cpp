#include "ensemble/projection/design.hpp"

#include <algorithm>

#include "ensemble/projection/lane_buffer.hpp"

namespace rpensemble::detail {

namespace {

struct SpannedFeatures {
  std::shared_ptr<const FeatureSpace> space;
  SpannedRows rows;
};

}  // namespace

Design::Design(const Features& features, const Shape& shape, Index most_spanned_rows, Job& job)
    : n_(features.n_rows()),
      space_(std::make_shared<FeatureSpace>(features.n_features())),
      sparse_(features.sparse()),
      column_stride_(features.stride()) {
  if (sparse_ != nullptr) return;
  const Index p = n_features();
  // An orthonormal projection needs room for all its directions outside the span.
  const Index least_remainder = shape.orthonormal ? shape.d + 1 : 1;
  if (shape.support > 0) {
    columns_ = features.columns(job);
  } else if (n_ > most_spanned_rows || p - n_ < least_remainder) {
    coordinates_ = features.rows(job);
  } else {
    const auto& spanned = features.cache().get<SpannedFeatures>([&] {
      SpannedRows rows = find_span(features.columns(job), p, n_, column_stride_, job);
      auto space = std::make_shared<FeatureSpace>(p, std::move(rows.span));
      return SpannedFeatures{std::move(space), std::move(rows)};
    });
    space_ = spanned.space;
    coordinates_ = spanned.rows.coordinates.data();
    depths_ = spanned.rows.depths.data();
  }
}

float* Design::project(const Shape& shape, const Draws& draws, const Layout& layout, Index n_rows,
                       Scratch& scratch) const {
  if (shape.support == 0) {
    return project(scratch.drawer.leading(shape, *space_, draws), shape.d, layout, n_rows, scratch);
  }
  float* z = lane_room(scratch.z, n_, shape.d);
  float* gathered = shape.mixes ? lane_room(scratch.gathered, n_, shape.support) : z;
  gather(draws, shape.support, layout, gathered, scratch);
  if (shape.mixes) {
    kernels::active().mix(gathered, n_rows, shape.support,
                          scratch.drawer.leading(shape, *space_, draws), shape.d, z);
  }
  return z;
}

float* Design::project(const float* coefficients, Index d, const Layout& layout, Index n_rows,
                       Scratch& scratch) const {
  const Index width = d * lanes();
  float* z = lane_room(scratch.z, n_, d);
  if (sparse_ != nullptr) {
    // The rows are summed in their own order, which the layout then changes.
    float* sums = lane_room(scratch.gathered, n_ + 1, d);
    project_sparse(coefficients, width, sums);
    for (Index i = 0; i < n_rows; ++i) {
      const float* row = sums + layout.order()[i] * width;
      std::transform(row, row + width, sums + n_ * width, z + i * width, std::plus());
    }
    return z;
  }
  auto product =
      packed_product(coordinates_, coefficients, z, n_rows, space_->n_coordinates(), width);
  product.a_rows = layout.order().data();
  product.a_depths = depths_;
  multiply(product);
  return z;
}

/// Row i of `sums` gets the projected differences of row i, and row n the projected zeros.
void Design::project_sparse(const float* coefficients, Index width, float* sums) const {
  const kernels::Table& kernel = kernels::active();
  std::fill_n(sums, n_ * width, 0.0F);
  for (Index f = 0; f < n_features(); ++f) {
    kernel.scatter_add(coefficients + f * width, width, sparse_->rows.data() + sparse_->starts[f],
                       sparse_->differences.data() + sparse_->starts[f],
                       sparse_->starts[f + 1] - sparse_->starts[f], sums);
  }
  multiply(packed_product(sparse_->zeros.data(), coefficients, sums + n_ * width, 1, n_features(),
                          width));
}

void Design::gather(const Draws& draws, Index support, const Layout& layout, float* out,
                    Scratch& scratch) const {
  const Index n_lanes = lanes();
  if (sparse_ != nullptr) {
    float* first_row = out;
    for (Index j = 0; j < support * n_lanes; ++j) {
      first_row[j] = sparse_->zeros[draws.features[j % n_lanes * support + j / n_lanes]];
    }
    const Index width = support * n_lanes;
    for (Index i = 1; i < n_; ++i) std::copy_n(first_row, width, out + i * width);
    for (Index j = 0; j < width; ++j) {
      const Index f = draws.features[j % n_lanes * support + j / n_lanes];
      for (Index at = sparse_->starts[f]; at < sparse_->starts[f + 1]; ++at) {
        out[layout.positions()[sparse_->rows[at]] * width + j] += sparse_->differences[at];
      }
    }
    return;
  }
  gather_features([&](Index f) { return columns_ + f * column_stride_; }, draws, support, n_,
                  layout.positions().data(), scratch.columns, out);
}

}  // namespace rpensemble::detail
