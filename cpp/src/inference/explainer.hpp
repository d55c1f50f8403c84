// Each column's part in a row's output. Every family compares the row with background rows, which
// stand for the training rows. docs/methods-evidence.md compares that with Shapley values.
#pragma once

#include <Eigen/Core>
#include <vector>

#include "stack/predictor.hpp"

namespace rpensemble::detail {

class Explainer {
 public:
  /// The predictor has to have reference rows, and to outlive this.
  Explainer(const Predictor& predictor, Job& job);

  /// As in Explanation.
  std::vector<double> base_values() const;
  /// columns x outputs, for one row with this prediction. With `unknown_gaps`, its missing
  /// cells all have one part, which is small.
  std::vector<double> explain(const MatrixView& row, const double* prediction, bool unknown_gaps,
                              Job& job) const;

 private:
  using Table = Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  /// rows x outputs, each row less its mean.
  struct Reaction {
    Table scores;
    Table evidence;
  };

  /// What a family makes of the training rows.
  struct Baseline {
    Reaction reaction;
    /// features x outputs: what attribute() lacks for having few backgrounds.
    Table offset;
    /// What its parts have to be multiplied by.
    double gain = 1;
  };

  Reaction react(const Predictor::Branch& branch, Index family, const float* rows, Index n,
                 Job& job) const;
  /// features x outputs
  Table attribute(Index family, const Comparison& comparison, Job& job) const;
  void add_branch(const Predictor::Branch& branch, Job& job);
  /// Adds to columns x outputs.
  void add_families(const MatrixView& row, Eigen::Ref<Table> by_column, Job& job) const;
  /// Replaces the largest parts by sampled ones, and makes the others add up to theirs.
  void sample_leading(const MatrixView& row, Eigen::Ref<Table> by_column, Job& job) const;
  static Table outputs_of(const Table& by_output);

  const Predictor& predictor_;
  /// 1 x outputs: the mean over the training rows, before the response.
  Table mean_outputs_;
  Index n_backgrounds_ = 0;
  /// Only where rows are short enough for their Shapley values to be sampled.
  std::optional<OwnedMatrix> short_backgrounds_;
  /// For each branch.
  std::vector<Buffer<float>> backgrounds_;
  /// For each branch, the mean of shift_of_frame over the training rows; empty if there is none.
  std::vector<Eigen::ArrayXf> mean_shifts_;
  /// For each family.
  std::vector<Baseline> baselines_;
};

/// rows x outputs: what is explained, before the response.
RowMatrix explained_outputs(const Predictor& predictor, const MatrixView& X, Job& job);

/// Shapley values as players x outputs, for one row. A player is a set of columns. In each walk
/// from a background, the players take the row's values in a random order, which the next walk
/// reverses.
RowMatrix sample_shapley_values(const Predictor& predictor, const MatrixView& row,
                                const std::vector<Rows>& players, const MatrixView& backgrounds,
                                Index n_walks, Job& job);

}  // namespace rpensemble::detail
