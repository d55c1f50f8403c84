#pragma once

#include <vector>

#include "kernels/table.hpp"
#include "study/study.hpp"

namespace rpensemble::detail {

/// The sizes, costs and priors of the classes in a set of rows sorted by class.
class ClassTable {
 public:
  ClassTable() = default;
  /// The priors are in proportion to `prior_counts`.
  ClassTable(const std::vector<Index>& counts, const std::vector<Index>& prior_counts,
             const std::vector<double>& costs);

  Index n_rows() const { return starts_.back(); }
  /// Fitted and tested on these rows.
  kernels::SortedRows sorted_rows() const;

 private:
  std::vector<Index> starts_;
  std::vector<float> costs_;
  std::vector<float> log_priors_;
};

/// Whose class frequencies the priors are.
enum class Priors : std::uint8_t { of_split, of_all_rows };

/// An order of all rows for the kernels: a split's training rows, its test rows, then the rest.
/// The first two parts are each sorted by class.
class Layout {
 public:
  Layout(const Split& split, const Study& study, const std::vector<double>& costs, Priors priors);

  Index n_train() const { return classes_.n_rows(); }
  Index n_test() const { return test_starts_.back() - n_train(); }
  /// The row at each position, and the position of each row.
  const Rows& order() const { return order_; }
  const Rows& positions() const { return positions_; }

  /// Joins groups until there are at most so many.
  void merge_groups(Index most);

  /// Tested on the training rows.
  kernels::SortedRows on_training_rows(bool leave_one_out) const;
  kernels::SortedRows on_test_rows() const;

 private:
  ClassTable classes_;
  std::vector<Index> test_starts_;
  Rows order_;
  Rows positions_;
  Rows groups_;
  Rows by_group_;
};

}  // namespace rpensemble::detail
