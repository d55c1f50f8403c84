#pragma once

#include <vector>

#include "data/folds.hpp"

namespace rpensemble::detail {

/// What the learners of one fit share.
struct Problem {
  /// With no rows held out.
  Problem(Labels all, std::vector<double> class_costs);
  /// Cross-fitted, on splits from make_splits. They come in `repeats` equal parts, each of which
  /// tests every row. They are changed so that what holds in them holds for all the rows:
  /// - a class that a split would lack is not held out;
  /// - every split trains on the same class shares, whichever classes it tests.
  Problem(Labels all, std::vector<double> class_costs, std::vector<Split> folds, Index repeats,
          Key seed);

  [[nodiscard]] Index n_rows() const { return labels.n_rows(); }
  [[nodiscard]] Index n_classes() const { return labels.n_classes(); }
  [[nodiscard]] Index n_splits() const { return std::ssize(splits); }
  [[nodiscard]] bool cross_fitted() const { return !splits[0].test.empty(); }

  Labels labels;
  /// What a learner should take each class's errors to cost.
  std::vector<double> costs;
  /// Rows are ascending. Without cross-fitting: one split, with all rows for training and none for
  /// testing.
  std::vector<Split> splits;
  /// The splits from this one on are the second repeat.
  Index first_repeated;
  /// The rows that the model keeps, ascending. Some learners compare new rows with them.
  Rows reference;
};

/// Scores of rows that a learner did not train on. They are kept in two halves, from different
/// repeats or else different members, whose disagreement shows their noise.
class HeldOut {
 public:
  HeldOut() = default;
  explicit HeldOut(const Problem& problem);

  /// `totals` is `weight` times the scores of a row, from one half of a split's members.
  void add(Index split, int half, Index row, const double* totals, double weight);
  void add(const HeldOut& other);

  [[nodiscard]] bool covers(Index row) const {
    return weights_[2 * row] + weights_[2 * row + 1] > 0;
  }
  /// The scores of a covered row.
  void mean(Index row, double* scores) const;
  /// The same from one half, if the row has both.
  void half_mean(Index row, int half, double* scores) const;

  [[nodiscard]] std::vector<double>& totals() { return totals_; }
  [[nodiscard]] std::vector<double>& weights() { return weights_; }

 private:
  Index n_classes_ = 0;
  Index first_repeated_ = 0;
  bool has_repeats_ = false;
  /// [row][half][class] and [row][half]
  std::vector<double> totals_;
  std::vector<double> weights_;
};

}  // namespace rpensemble::detail
