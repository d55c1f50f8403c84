#pragma once

#include <vector>

#include "ensemble/family.hpp"

namespace rpensemble::detail {

/// Adds up the ballots of batches of members on a fixed set of rows.
class BallotBox {
 public:
  void open(Index n_rows, Index n_classes);
  /// `inputs` is [row][base.n_inputs()] in lanes; unused lanes have weight 0.
  void cast(const Base& base, Ballot ballot, const Heads& heads, const Sample& fitted_to,
            const float* weights, const float* inputs, BaseScratch& scratch);
  /// out[row * stride + class] is the mean ballot.
  void count(double total_weight, Index stride, double* out) const;

 private:
  Index n_rows_ = 0;
  Index n_classes_ = 0;
  Buffer<float> scores_;
  Buffer<float> totals_;
};

/// The mean ballots on the training rows, rows x classes, and the weight behind each row's.
struct TrainingVotes {
  [[nodiscard]] bool covers(Index row) const { return weights[row] > 0; }

  std::vector<double> shares;
  std::vector<double> weights;
};

}  // namespace rpensemble::detail
