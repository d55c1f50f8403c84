#pragma once

#include <vector>

#include "data/labels.hpp"
#include "data/stored_rows.hpp"
#include "learners/problem.hpp"

namespace rpensemble::detail {

/// Training rows that a model keeps: for the learners that compare new rows with them, and to stand
/// for "an ordinary row" where cells are missing, and in explanations and typicality.
struct Reference {
  static Reference read(const Record& record, Index n_columns, Index n_classes);
  [[nodiscard]] Record record() const;

  [[nodiscard]] Index n_rows() const { return std::ssize(y); }
  [[nodiscard]] Labels labels(Job& job) const;
  /// Up to `most` of the rows, taken from each class in turn.
  [[nodiscard]] Rows of_each_class(Index most) const;
  /// The same from the classes in proportion to their sizes.
  [[nodiscard]] Rows in_proportion(Index most) const;

  StoredRows rows;
  std::vector<int> y;
  /// Empty without groups.
  Rows groups;
  /// Their held-out probabilities, if there are any.
  std::vector<double> proba;
  /// Of all the training rows.
  std::vector<Index> class_counts;
  /// Whether neighbouring columns are alike, as in a spectrum.
  bool ordered = false;
};

}  // namespace rpensemble::detail
