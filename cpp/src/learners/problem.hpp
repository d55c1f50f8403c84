#pragma once

#include <vector>

#include "study/study.hpp"

namespace rpensemble::detail {

/// What the learners of one fit share.
struct Problem {
  /// `folds` are from Study::cross_fitting_splits. Without any, no rows are held out.
  explicit Problem(Study rows, std::vector<Split> folds = {})
      : study(std::move(rows)), costs(n_outputs(), 1), splits(std::move(folds)) {
    if (splits.empty()) splits = {{numbers_below(n_rows()), {}}};
  }

  Index n_rows() const { return study.n_rows(); }
  Index n_outputs() const { return study.outcome().n_outputs(); }
  Index n_splits() const { return std::ssize(splits); }
  bool cross_fitted() const { return !splits[0].test.empty(); }
  /// Sets `reference` to at most about so many rows.
  void choose_reference(Index most, Key seed) {
    reference = study.sample(numbers_below(n_rows()), most, derive(seed, Stream::reference));
  }

  Study study;
  /// What a projection ensemble should take each class's errors to cost.
  std::vector<double> costs;
  std::vector<Split> splits;
  /// The rows that the model keeps, ascending. Some learners compare new rows with them.
  Rows reference;
};

/// The mean scores of each row, from the fits that did not train on it.
struct HeldOut {
  HeldOut() = default;
  explicit HeldOut(const Problem& problem)
      : totals(problem.n_rows() * problem.n_outputs()), weights(problem.n_rows()) {}

  /// `sums` is `weight` times the scores of these rows.
  void add(std::span<const std::int32_t> rows, const RowMatrix& sums, double weight = 1) {
    RowMatrix::Map(totals.data(), std::ssize(weights), sums.cols())(rows, kAll) += sums;
    for (const Index row : rows) weights[row] += weight;
  }
  /// The rows that have scores.
  Rows covered() const {
    return numbers_where(std::ssize(weights), [&](Index row) { return weights[row] > 0; });
  }
  /// Of some of those.
  RowMatrix scores(const Rows& rows) const {
    const Index n = std::ssize(weights);
    const auto sums = RowMatrix::Map(totals.data(), n, std::ssize(totals) / n);
    return sums(rows, kAll).array().colwise() / as_array(weights)(rows);
  }

  std::vector<double> totals;
  std::vector<double> weights;
};

}  // namespace rpensemble::detail
