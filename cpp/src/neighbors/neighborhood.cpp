#include "neighbors/neighborhood.hpp"

#include <algorithm>
#include <cmath>

#include "data/matrix.hpp"
#include "study/outcomes/classes.hpp"
#include "support/check.hpp"

namespace rpensemble::detail {
namespace {

void require_dense(const MatrixView& X) {
  require(!X.is_sparse(), "The neighbour classifiers do not take sparse matrices. Pass a dense ",
          "array, or use a projection ensemble.");
}

}  // namespace

bool are_coordinates(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) { return std::abs(value) < 1e145; });
}

Neighborhood::Neighborhood(const MatrixView& X, const Study& study, Scaling scaling,
                           const ClassWeight& class_weight, Job& job)
    : y(study.levels().of_row), costs(class_costs(study, class_weight)) {
  require_dense(X);
  const std::vector<ColumnSummary> summaries = summarise_columns(X, scaling, job);
  scaler = Scaler(summaries, scaling, X.n_rows);
  dimension = scaler.n_features();
  require_features(dimension, X);
  // The caller's own Euclidean distances: every column, and no rounding from centring.
  if (scaling == Scaling::none) scaler = Scaler::of_all_columns(summaries, false);
  index = NeighborIndex(scaled(X, job), scaler.n_features(), job);
  class_counts = ClassCounts(index.distinct(), y, n_classes());
}

Neighborhood::Neighborhood(const Record& record, Index n_columns, Index n_classes)
    : scaler(record.child("scaler", "scaler"), n_columns),
      dimension(record.between<Index>("dimension", 1, n_columns)),
      y(record.list<int>("y")),
      costs(record.list<double>("costs", n_classes)),
      breaks_ties(record.between("breaks_ties", false, true)) {
  auto points = record.list<double>("points", n_rows() * scaler.n_features());
  require_stored(
      !y.empty() && all_below(y, n_classes) && are_coordinates(points) && !scaler.keeps_gaps(),
      "training rows");
  Job job({});
  index = NeighborIndex(std::move(points), scaler.n_features(), job);
  class_counts = ClassCounts(index.distinct(), y, n_classes);
}

Queries Neighborhood::queries(const MatrixView& X) const {
  require_dense(X);
  return {X.n_rows, [this, X](Index begin, Index end, Index first, Index count, double* out) {
            scaler.apply(row_range(X, begin, end), first, count, out);
          }};
}

std::vector<double> Neighborhood::scaled(const MatrixView& X, Job& job) const {
  const Queries rows = queries(X);
  const Index d = scaler.n_features();
  auto points = zeros<std::vector<double>>(X.n_rows * d, job);
  job.for_ranges(
      X.n_rows, ceil_div(Index{1} << 18, d), static_cast<double>(points.size()),
      [&](Index begin, Index end, Index) { rows.write(begin, end, 0, d, &points[begin * d]); });
  return points;
}

void Neighborhood::search(const Queries& queries, const Voters& voters, const Searcher::Sizes& k_of,
                          Index largest_k, const Searcher::Visit& visit, Job& job) const {
  std::vector<Searcher> searchers(job.n_threads());
  const Searcher::Visit checked = [&](Index i, const Nearest& nearest) {
    if (i % 256 == 255) job.checkpoint();
    visit(i, nearest);
  };
  job.plan(queries.n);
  const Index step = index.queries_per_task(queries.n, largest_k, job);
  const double cost = index.nanoseconds(largest_k) * static_cast<double>(queries.n);
  job.for_ranges(queries.n, step, cost, [&](Index begin, Index end, Index thread) {
    searchers[thread].search(index, queries, begin, end, voters, k_of, checked, job);
    job.advance(end - begin);
  });
}

void Neighborhood::list_rows(const Nearest& nearest, Index k, Index skipped_row, double* distances,
                             Index* rows) const {
  const DistinctPoints& distinct = index.distinct();
  for (Index i = 0, count = 0; count < k && i < std::ssize(nearest.points); ++i) {
    const double distance = std::sqrt(nearest.squared_distances[i]) * scaler.unit();
    for (const Index row : distinct.rows_at(nearest.points[i])) {
      if (row == skipped_row) continue;
      distances[count] = distance;
      rows[count] = row;
      if (++count == k) break;
    }
  }
}

Neighbors Neighborhood::kneighbors(const MatrixView& X, Index k, Job& job) const {
  require_range("n_neighbors", k, 1, n_rows());
  Neighbors result = {Array<double>(X.n_rows, k), Array<Index>(X.n_rows, k)};
  const auto list = [&](Index row, const Nearest& nearest) {
    list_rows(nearest, k, -1, &result.distances[row * k], &result.rows[row * k]);
  };
  search(queries(X), {}, [k](Index) { return k; }, k, list, job);
  return result;
}

Neighbors Neighborhood::kneighbors(Index k, Job& job) const {
  require_range("n_neighbors", k, 1, n_rows() - 1);
  Neighbors result = {Array<double>(n_rows(), k), Array<Index>(n_rows(), k)};
  const auto list = [&](Index row, const Nearest& nearest) {
    list_rows(nearest, k, row, &result.distances[row * k], &result.rows[row * k]);
  };
  search(
      index.queries(numbers_below(n_rows())), {}, [k](Index) { return k + 1; }, k + 1, list, job);
  return result;
}

void Neighborhood::classify(const MatrixView& X, const std::function<Index(Index)>& k_of,
                            Index largest_k,
                            const std::function<void(Index, const Nearest&, double*)>& count_votes,
                            double* proba, Job& job) const {
  const Index n_points = index.distinct().size();
  const auto visit = [&](Index row, const Nearest& nearest) {
    const std::span votes(proba + row * n_classes(), n_classes());
    count_votes(row, nearest, votes.data());
    // Negative weights can take a vote below zero.
    for (Index k = 0; k < n_classes(); ++k) votes[k] = std::max(votes[k], 0.0) * costs[k];
    normalise_votes(votes);
    if (!breaks_ties || class_counts.break_tie(nearest, k_of(row), votes)) return;
    Searcher searcher;
    bool settled = false;
    for (Index reach = std::ssize(nearest.points); !settled;) {
      reach = 2 * reach + 16;
      searcher.search(
          index, queries(X), row, row + 1, class_counts.voters(), [=](Index) { return reach; },
          [&](Index, const Nearest& further) {
            // Where all rows have voted, the nearest decides.
            settled = class_counts.break_tie(further, k_of(row), votes) ||
                      (reach >= n_points && (class_counts.break_tie(further, 0, votes), true));
          },
          job);
    }
  };
  search(
      queries(X), class_counts.voters(), [&](Index row) { return k_of(row) + 1; }, largest_k + 1,
      visit, job);
}

Record Neighborhood::record() const {
  Record record("neighborhood");
  record.set("scaler", scaler.record()).set("dimension", dimension).set("y", y).set("costs", costs);
  record.set("breaks_ties", breaks_ties).set_field("points", index.points());
  return record;
}

}  // namespace rpensemble::detail
