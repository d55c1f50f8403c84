#pragma once

#include <vector>

#include "support/buffer.hpp"
#include "support/once.hpp"
#include "transform/transform.hpp"

namespace rpensemble::detail {

/// Whether so many features of a matrix are too many for a dense working copy, and it is sparse.
bool stays_sparse(const MatrixView& X, Index n_features);

/// The training rows under one fitted transform. Each layout is made when it is first asked for.
class Features {
 public:
  /// Each feature is its value for a cell of 0, plus the stored differences from that.
  struct Sparse {
    std::vector<float> zeros;
    std::vector<Index> starts;
    Rows rows;
    std::vector<float> differences;
  };

  /// Fits the transform to X, which has to outlive this. If X stays sparse, steps must be cellwise.
  Features(const MatrixView& X, const TransformChoice& choice, Job& job);
  Features(const MatrixView& X, std::shared_ptr<const Transform> fitted, Job& job);

  const std::shared_ptr<const Transform>& transform() const { return transform_; }
  Index n_rows() const { return X_.n_rows; }
  Index n_features() const { return transform_->n_features(); }
  /// The length of a column, which is padded with zeros.
  Index stride() const;

  /// Null unless the features stay sparse. They then have no `rows` or `columns`.
  const Sparse* sparse() const { return sparse_.starts.empty() ? nullptr : &sparse_; }
  /// rows x features
  const float* rows(Job& job) const;
  /// features x stride
  const float* columns(Job& job) const;
  /// Some adjacent columns in that layout, however they are stored.
  const float* columns(Index first, Index count, Buffer<float>& buffer, Job& job) const;

  /// What learners derive from the features alone, whatever the labels.
  const Cache& cache() const { return cache_; }

 private:
  void keep_sparse(const std::function<void(const FeatureRows&)>& apply_steps);
  void transpose(const float* rows, Index first, Index n, float* columns) const;

  MatrixView X_;
  std::shared_ptr<const Transform> transform_;
  Sparse sparse_;
  Once<LargeArray<float>> rows_;
  Once<LargeArray<float>> columns_;
  Cache cache_;
};

}  // namespace rpensemble::detail
