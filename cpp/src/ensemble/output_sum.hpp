#pragma once

#include "ensemble/settings.hpp"

namespace rpensemble::detail {

/// Adds up the outputs of batches of members on a fixed set of rows.
class OutputSum {
 public:
  void reset(Index n_rows, Index n_classes);
  /// `inputs` is [row][base.n_inputs()] in lanes; unused lanes have weight 0.
  void add(const Base& base, Output output, const FittedBatch& fitted, const SortedRows& fitted_to,
           const float* weights, const float* inputs, BaseScratch& scratch);
  /// out[row * stride + class]
  void write_means(double total_weight, Index stride, double* out) const;

 private:
  Index n_rows_ = 0;
  Index n_classes_ = 0;
  Buffer<float> scores_;
  Buffer<float> totals_;
};

}  // namespace rpensemble::detail
