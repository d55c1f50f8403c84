#pragma once

#include <algorithm>
#include <vector>

#include "data/layout.hpp"
#include "data/matrix.hpp"
#include "projection/coefficients.hpp"

namespace rpensemble::detail {

/// What a Design is built from, besides the rows.
struct DesignSpec {
  /// Adds what projections of this shape need.
  void serve(const Shape& shape) {
    (shape.support > 0 ? for_axis : for_dense) = true;
    if (shape.support == 0 && shape.orthonormal) {
      least_remainder = std::max(least_remainder, shape.d + 1);
    }
  }

  Scaling scaling = Scaling::standard;
  Taming taming;
  bool for_dense = false;
  bool for_axis = false;
  /// The span is used only if it leaves at least this many dimensions outside it.
  Index least_remainder = 1;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(scaling, taming, for_dense, for_axis, least_remainder);
  }
};

/// Whether a matrix is sparse and too large for a dense working copy.
bool stays_sparse(const MatrixView& X);

/// Each lane's chosen features of n rows, from features x stride `columns`, as kernels::gather.
void gather_features(const float* columns, Index stride, const Draws& draws, Index support, Index n,
                     const std::int32_t* positions, std::vector<const float*>& pointers,
                     float* out);

/// Scaled training rows, stored as their projections need them.
class Design {
 public:
  /// One thread's buffers.
  struct Scratch {
    CoefficientDrawer drawer;
    std::vector<const float*> columns;
    Buffer<float> gathered;
    Buffer<float> z;
  };

  /// `scaler` is fitted to X with the spec's scaling.
  Design(const MatrixView& X, Scaler scaler, const DesignSpec& spec, Job& job);

  [[nodiscard]] const DesignSpec& spec() const { return spec_; }
  [[nodiscard]] const Frame& frame() const { return frame_; }
  [[nodiscard]] Frame take_frame() && { return std::move(frame_); }
  [[nodiscard]] Index n_features() const { return frame_.scaler.n_features(); }

  /// rows x features, if that is how they are stored; otherwise null.
  [[nodiscard]] const float* plain_rows() const {
    return depths_.empty() && !coordinates_.empty() ? coordinates_.data() : nullptr;
  }

  /// Z in lanes for at least the first n_rows rows of a layout, valid until the next call.
  float* project(const Shape& shape, const Draws& draws, const Layout& layout, Index n_rows,
                 Scratch& scratch) const;
  /// The same for given coefficients, n_coordinates x d in lanes.
  float* project(const float* coefficients, Index d, const Layout& layout, Index n_rows,
                 Scratch& scratch) const;

 private:
  void keep_sparse(const MatrixView& X);
  void gather(const Draws& draws, Index support, const Layout& layout, float* out,
              Scratch& scratch) const;
  void project_sparse(const float* coefficients, Index width, float* sums) const;

  DesignSpec spec_;
  Frame frame_;
  Index n_;
  Index column_stride_;
  Buffer<float> columns_;
  /// rows x frame_.n_coordinates()
  Buffer<float> coordinates_;
  std::vector<std::int32_t> depths_;
  /// If sparse: each feature is its scaled zero, plus the stored differences from it.
  std::vector<float> zeros_;
  std::vector<Index> starts_;
  std::vector<std::int32_t> rows_;
  std::vector<float> differences_;
};

}  // namespace rpensemble::detail
