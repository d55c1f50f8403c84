#include "ensemble/output_sum.hpp"

#include <algorithm>

#include "ensemble/projection/lane_buffer.hpp"

namespace rpensemble::detail {

void OutputSum::reset(Index n_rows, Index n_classes) {
  n_rows_ = n_rows;
  n_classes_ = n_classes;
  std::fill_n(lane_room(totals_, n_rows, n_classes), n_rows * n_classes * lanes(), 0.0F);
}

void OutputSum::add(const Base& base, Output output, const FittedBatch& fitted,
                    const SortedRows& fitted_to, const float* weights, const float* inputs,
                    BaseScratch& scratch) {
  const kernels::Table& kernel = kernels::active();
  float* scores = lane_room(scores_, n_rows_, n_classes_);
  base.predict(fitted, fitted_to, inputs, n_rows_, scores, scratch);
  if (output == Output::probability) {
    kernel.to_probabilities(scores, n_rows_, n_classes_, base.logarithmic());
  }
  kernel.add_outputs(scores, n_rows_, n_classes_, output, weights, totals_.data());
}

void OutputSum::write_means(double total_weight, Index stride, double* out) const {
  const Index n_lanes = lanes();
  for (Index row = 0; row < n_rows_; ++row) {
    for (Index k = 0; k < n_classes_; ++k) {
      out[row * stride + k] =
          sum_lanes(&totals_[(row * n_classes_ + k) * n_lanes], n_lanes) / total_weight;
    }
  }
}

}  // namespace rpensemble::detail
