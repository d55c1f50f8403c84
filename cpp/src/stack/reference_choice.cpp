#include "stack/reference_choice.hpp"

#include <algorithm>

#include "data/folds.hpp"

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

void keep_reference(Stack& stack, const MatrixView& X, const Problem& problem,
                    const DistinctRows& rows, bool ordered, Job& job) {
  const Labels labels(problem.labels, problem.reference);
  Reference reference = {.rows = store_rows(stack, X, problem.reference, ordered, job),
                         .y = labels.y,
                         .groups = labels.groups,
                         .class_counts = problem.labels.counts,
                         .ordered = ordered};
  if (stack.cross_fit) {
    const Index n_classes = problem.n_classes();
    for (const Index row : problem.reference) {
      std::copy_n(&stack.cross_fit->proba[rows.first_copy(row) * n_classes], n_classes,
                  std::back_inserter(reference.proba));
    }
  }
  stack.reference = std::make_shared<Reference>(std::move(reference));
}

void choose_reference(Problem& problem, Index most, Key seed) {
  problem.reference = subsample(numbers_below(problem.n_rows()), most, problem.labels,
                                derive(seed, Stream::reference));
}

}  // namespace rpensemble::detail
