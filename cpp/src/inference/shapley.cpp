#include <algorithm>

#include "inference/explainer.hpp"
#include "support/random.hpp"

namespace rpensemble::detail {

RowMatrix sample_shapley_values(const Predictor& predictor, const MatrixView& row,
                                const std::vector<Rows>& players, const MatrixView& backgrounds,
                                Index n_walks, Job& job) {
  const Index count = std::ssize(players);
  const std::vector<double> values_of_row = dense_copy(row);
  std::vector<double> steps;
  Rows changed;
  Rows order = numbers_below(count);
  for (Index walk = 0; walk < n_walks; ++walk) {
    if (walk % 2 == 0) Random(walk).shuffle(order);
    std::ranges::reverse(order);
    const Index start = walk * backgrounds.n_rows / n_walks;
    std::vector<double> cells = dense_copy(row_range(backgrounds, start, start + 1));
    append(steps, cells);
    for (const auto player : order) {
      for (const Index column : players[player]) cells[column] = values_of_row[column];
      append(steps, cells);
      changed.push_back(player);
    }
  }
  const RowMatrix outputs =
      explained_outputs(predictor, {steps.data(), n_walks * (count + 1), row.n_columns}, job);
  RowMatrix values = RowMatrix::Zero(count, outputs.cols());
  for (Index i = 0; i < std::ssize(changed); ++i)
    values.row(changed[i]) += outputs.row(i + i / count + 1) - outputs.row(i + i / count);
  return values / n_walks;
}

}  // namespace rpensemble::detail
