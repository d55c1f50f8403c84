#include <algorithm>

#include "inference/explainer.hpp"
#include "support/random.hpp"

namespace rpensemble::detail {

std::vector<double> sample_shapley_values(const Predictor& predictor, const MatrixView& row,
                                          const MatrixView& backgrounds, Job& job) {
  const Index p = row.n_columns;
  const Index n_walks = 2 * backgrounds.n_rows;
  const std::vector<double> values_of_row = dense_copy(row);
  std::vector<double> steps;
  Rows changed;
  Rows order = numbers_below(p);
  for (Index walk = 0; walk < n_walks; ++walk) {
    if (walk % 2 == 0) Random(walk).shuffle(order);
    std::ranges::reverse(order);
    std::vector<double> cells = dense_copy(row_range(backgrounds, walk / 2, walk / 2 + 1));
    append(steps, cells);
    for (const auto column : order) {
      cells[column] = values_of_row[column];
      append(steps, cells);
      changed.push_back(column);
    }
  }
  const Index n_outputs = predictor.stack().n_outputs();
  std::vector<double> outputs(n_walks * (p + 1) * n_outputs);
  Job part = job.part(0);
  predictor.outputs({steps.data(), n_walks * (p + 1), p}, outputs.data(), part);
  std::vector<double> values(p * n_outputs);
  for (Index i = 0; i < std::ssize(changed); ++i) {
    const double* before = &outputs[(i + i / p) * n_outputs];
    for (Index k = 0; k < n_outputs; ++k) {
      values[changed[i] * n_outputs + k] +=
          (before[n_outputs + k] - before[k]) / static_cast<double>(n_walks);
    }
  }
  return values;
}

}  // namespace rpensemble::detail
