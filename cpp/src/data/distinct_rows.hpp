#pragma once

#include <optional>

#include "data/folds.hpp"
#include "data/owned_matrix.hpp"

namespace rpensemble::detail {

/// Training data without the copies of its rows. A copy is no new evidence: it would vouch for its
/// original, and make a covariance look better known than it is. So the ensembles learn from each
/// row once, and copies count only towards the classes' frequencies and the estimated error.
class DistinctRows {
 public:
  /// X has to outlive it.
  DistinctRows(const MatrixView& X, Labels all, Job& job);

  [[nodiscard]] MatrixView X() const { return copy_ ? copy_->view() : X_; }
  [[nodiscard]] const Labels& labels() const { return labels_ ? *labels_ : all_; }
  [[nodiscard]] const Labels& all_labels() const { return all_; }
  /// The distinct row that each of all the rows is.
  [[nodiscard]] Index distinct_row(Index row) const { return places_.empty() ? row : places_[row]; }
  /// The first of all the rows that a distinct row is.
  [[nodiscard]] Index first_copy(Index row) const { return kept_.empty() ? row : kept_[row]; }

  /// The caller's costs, times how often each class's rows are repeated.
  [[nodiscard]] std::vector<double> costs(const ClassWeight& weight) const;
  /// Splits of the distinct rows that test every one of them, `repeats` times over if they are
  /// ours to make. Sets `repeats` to what they do.
  [[nodiscard]] std::vector<Split> splits(const CrossValidation& cv, Index& repeats,
                                          Key seed) const;

 private:
  MatrixView X_;
  Labels all_;
  /// Only if there are copies.
  std::optional<OwnedMatrix> copy_;
  std::optional<Labels> labels_;
  Rows kept_;
  Rows places_;
};

}  // namespace rpensemble::detail
