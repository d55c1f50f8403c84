#pragma once

#include <vector>

#include "data/folds.hpp"
#include "kernels/table.hpp"

namespace rpensemble::detail {

/// The sizes, costs and priors of the classes in a set of rows sorted by class.
class ClassTable {
 public:
  ClassTable() = default;
  ClassTable(const std::vector<Index>& counts, const std::vector<double>& costs);

  [[nodiscard]] Index n_rows() const { return starts_.back(); }
  /// Fitted and tested on these rows.
  [[nodiscard]] kernels::Sample sample() const;

 private:
  std::vector<Index> starts_;
  std::vector<float> costs_;
  std::vector<float> log_priors_;
};

/// An order of all rows for the kernels: a split's training rows, its test rows, then the rest.
/// The first two parts are each sorted by class.
class Layout {
 public:
  Layout(const Split& split, const Labels& labels, const std::vector<double>& costs);

  [[nodiscard]] Index n_train() const { return classes_.n_rows(); }
  [[nodiscard]] Index n_test() const { return test_starts_.back() - n_train(); }
  /// The row at each position, and the position of each row.
  [[nodiscard]] const Rows& order() const { return order_; }
  [[nodiscard]] const Rows& positions() const { return positions_; }

  /// Tested on the training rows.
  [[nodiscard]] kernels::Sample on_training_rows(bool leave_one_out) const;
  [[nodiscard]] kernels::Sample on_test_rows() const;

 private:
  ClassTable classes_;
  std::vector<Index> test_starts_;
  Rows order_;
  Rows positions_;
  Rows groups_;
};

}  // namespace rpensemble::detail
