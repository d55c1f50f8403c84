#pragma once

#include <vector>

#include "ensemble/projection/coefficients.hpp"
#include "ensemble/projection/layout.hpp"
#include "transform/features.hpp"

namespace rpensemble::detail {

/// Each lane's chosen features of n rows, as kernels::gather. column(f) points to feature f.
template <class Column>
void gather_features(const Column& column, const Draws& draws, Index support, Index n,
                     const std::int32_t* positions, std::vector<const float*>& pointers,
                     float* out) {
  const Index n_lanes = lanes();
  pointers.resize(support * n_lanes);
  for (Index lane = 0; lane < n_lanes; ++lane) {
    for (Index j = 0; j < support; ++j) {
      pointers[j * n_lanes + lane] = column(draws.features[lane * support + j]);
    }
  }
  kernels::active().gather(pointers.data(), support, n, positions, out);
}

/// The training rows as projections of one shape read them.
class Design {
 public:
  /// One thread's buffers.
  struct Scratch {
    CoefficientDrawer drawer;
    std::vector<const float*> columns;
    Buffer<float> gathered;
    Buffer<float> z;
  };

  /// Wide data of up to most_spanned_rows are searched in the coordinates of their span.
  Design(const Features& features, const Shape& shape, Index most_spanned_rows, Job& job);

  const std::shared_ptr<const FeatureSpace>& space() const { return space_; }
  Index n_features() const { return space_->n_features(); }

  /// rows x features, if that is how they are read; otherwise null.
  const float* plain_rows() const { return depths_ == nullptr ? coordinates_ : nullptr; }

  /// Z in lanes for at least the first n_rows rows of a layout, valid until the next call.
  float* project(const Shape& shape, const Draws& draws, const Layout& layout, Index n_rows,
                 Scratch& scratch) const;
  /// The same for given coefficients, n_coordinates x d in lanes.
  float* project(const float* coefficients, Index d, const Layout& layout, Index n_rows,
                 Scratch& scratch) const;

 private:
  void gather(const Draws& draws, Index support, const Layout& layout, float* out,
              Scratch& scratch) const;
  void project_sparse(const float* coefficients, Index width, float* sums) const;

  Index n_;
  std::shared_ptr<const FeatureSpace> space_;
  const Features::Sparse* sparse_;
  /// Unless the features are sparse: these for projections with a support,
  const float* columns_ = nullptr;
  Index column_stride_;
  /// or else these, rows x space_->n_coordinates().
  const float* coordinates_ = nullptr;
  const std::int32_t* depths_ = nullptr;
};

}  // namespace rpensemble::detail
