// The coefficients of projections, generated from their keys, one projection in each lane.
// A model stores only the keys, so a change to these values is a change of file format.
#pragma once

#include <array>
#include <vector>

#include "ensemble/projection/feature_space.hpp"
#include "ensemble/projection/lane_buffer.hpp"
#include "ensemble/projection/sampler.hpp"

namespace rpensemble::detail {

/// A projection for each lane.
struct Draws {
  std::array<Key, kernels::kMaxLanes> keys = {};
  /// [lane][support]
  std::vector<std::int32_t> features;
};

/// Rows of coefficients for the chosen features, or for the coordinates of the space.
Index leading_rows(const Shape& shape, const FeatureSpace& space);
/// Rows of coefficients for the remainder outside the span.
Index remainder_rows(const Shape& shape, const FeatureSpace& space);

class CoefficientDrawer {
 public:
  /// leading_rows x d in lanes, valid until the next call.
  const float* leading(const Shape& shape, const FeatureSpace& space, const Draws& draws);

  /// An orthonormal projection is scored with the d x d Gram matrix of a remainder that is never
  /// drawn. This d x d map gives the real remainder that Gram matrix. Empty if none is needed.
  Buffer<float> remainder_map(const Shape& shape, const FeatureSpace& space, const Draws& draws,
                              Job& job);

  /// Writes (leading_rows + remainder_rows) x n_outputs in lanes: the coefficients times `map`,
  /// which is d x n_outputs or empty. `out` needs spare rows.
  void all(const Shape& shape, const FeatureSpace& space, const Draws& draws,
           const Buffer<float>& remainder_map, const Buffer<float>& map, Index n_outputs,
           float* out);

  /// Makes the first n_counted rows of a matrix in lanes orthonormal, and maps all n alike.
  void orthonormalise(float* matrix, Index n_counted, Index n, Index d);

 private:
  Buffer<float> leading_;
  Buffer<float> chunk_;
  Buffer<float> mapped_chunk_;
  Buffer<char> scratch_;
};

}  // namespace rpensemble::detail
