#pragma once

#include <vector>

#include "data/stored_rows.hpp"
#include "study/study.hpp"

namespace rpensemble::detail {

/// Training rows that a model keeps: for the learners that compare new rows with them, and to stand
/// for "an ordinary row" where cells are missing, and in explanations and typicality.
struct Reference {
  static Reference read(const Record& record, Index n_columns, Index n_outputs);
  Record record() const;

  Index n_rows() const { return rows.view().n_rows; }
  /// The outputs with nothing known of a row.
  std::vector<double> blind_outputs() const { return study.outcome().constant_fit(level_sizes); }
  /// Up to `most` of the rows, taken from each level in turn.
  Rows of_each_level(Index most) const;
  /// The same from the levels in proportion to their sizes.
  Rows in_proportion(Index most) const;

  StoredRows rows;
  Study study;
  /// Their held-out predictions, if there are any.
  std::vector<double> predictions;
  /// Of all the training rows.
  std::vector<Index> level_sizes;
  /// Whether neighbouring columns are alike, as in a spectrum.
  bool ordered = false;
  /// Whether a row's gaps are judged by their importance too. Models of release 0.2 only count
  /// them.
  bool weighs_gaps = true;
};

}  // namespace rpensemble::detail
