#include <algorithm>

#include "stack/driver.hpp"

namespace rpensemble::detail {
namespace {

/// Halving this many rows makes room in a file for what the transforms know of each column.
constexpr Index kMostHalvedRows = 64;
constexpr Index kWholeCells = Index{1} << 19;

/// Whether two rows come out of a transform within 1% of each other.
bool look_alike(const Transform& transform, const MatrixView& one, const MatrixView& other) {
  const Index p = transform.n_features();
  std::vector<float> features(2 * p);
  transform.apply(one, features.data());
  transform.apply(other, &features[p]);
  double squares = 0;
  double differences = 0;
  for (Index f = 0; f < p; ++f) {
    const double difference = features[f] - features[p + f];
    squares += features[f] * features[f];
    differences += difference * difference;
  }
  return differences <= 1e-4 * squares;
}

/// Rows of a wide table are halved, unless that shows. It always would in the slopes of a spectrum.
StoredRows store_rows(const Stack& stack, const MatrixView& X, const Rows& rows, bool ordered,
                      Job& job) {
  const Index n = std::ssize(rows);
  const Index n_whole = std::max(kWholeCells / X.n_columns, n - kMostHalvedRows);
  if (n_whole < n && !ordered) {
    StoredRows stored(X, rows, n_whole, job);
    const auto is_unaffected = [&](const FittedFamily& family) {
      return look_alike(*family.transform, row_range(X, rows.back(), rows.back() + 1),
                        row_range(stored.view(), n - 1, n));
    };
    if (std::ranges::all_of(stack.families, is_unaffected)) return stored;
  }
  return {X, rows, n, job};
}

}  // namespace

void keep_reference(Stack& stack, const MatrixView& X, const Problem& problem, bool ordered,
                    Job& job) {
  Reference reference = {.rows = store_rows(stack, X, problem.reference, ordered, job),
                         .study = problem.study.subset(problem.reference),
                         .level_sizes = problem.study.levels().sizes,
                         .ordered = ordered};
  if (stack.cross_fit) {
    for (const Index row : problem.reference) {
      std::copy_n(&stack.cross_fit->proba(problem.study.given_row(row), 0), problem.n_outputs(),
                  std::back_inserter(reference.predictions));
    }
  }
  stack.reference = std::make_shared<Reference>(std::move(reference));
}

}  // namespace rpensemble::detail
