#include "neighbors/neighborhood.hpp"

#include <algorithm>
#include <cmath>

#include "data/folds.hpp"
#include "data/matrix.hpp"
#include "support/check.hpp"

namespace rpensemble::detail {
namespace {

void require_dense(const MatrixView& X) {
  require(!X.is_sparse(), "The neighbour classifiers do not take sparse matrices. Pass a dense ",
          "array, or use a projection ensemble.");
}

}  // namespace

Index rows_per_task(Index n, Index d, double nanoseconds, const Job& job) {
  const Index balanced = job.n_threads() > 1 ? ceil_div(n, 4 * job.n_threads()) : n;
  return std::max<Index>(
      1, std::min({balanced, static_cast<Index>(5e7 / nanoseconds), (Index{1} << 20) / d}));
}

bool are_coordinates(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) { return std::abs(value) < 1e145; });
}

Neighborhood::Neighborhood(const MatrixView& X, const Labels& labels, Scaling scaling,
                           const ClassWeight& class_weight, Job& job)
    : y(labels.y.begin(), labels.y.end()), costs(labels.costs(class_weight)) {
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
  const auto points = record.list<double>("points", n_rows() * scaler.n_features());
  require_stored(
      !y.empty() && all_below(y, n_classes) && are_coordinates(points) && !scaler.keeps_gaps(),
      "training rows");
  Job job({});
  index = NeighborIndex(points, scaler.n_features(), job);
  class_counts = ClassCounts(index.distinct(), y, n_classes);
}

std::vector<double> Neighborhood::scaled(const MatrixView& X, Job& job) const {
  require_dense(X);
  std::vector<double> points(X.n_rows * scaler.n_features());
  const Index d = scaler.n_features();
  job.for_ranges(X.n_rows, ceil_div(Index{1} << 18, d), static_cast<double>(points.size()),
                 [&](Index begin, Index end, Index) {
                   scaler.apply(row_range(X, begin, end), &points[begin * d]);
                 });
  return points;
}

void Neighborhood::search_points(Index n, const std::function<void(Index, Index, double*)>& place,
                                 const std::function<Index(Index)>& k_of, Index largest_k,
                                 const Visit& visit, Job& job) const {
  const Index d = index.dimension();
  const double nanoseconds = index.nanoseconds(largest_k);
  std::vector<Searcher> searchers(job.n_threads());
  std::vector<Buffer<double>> buffers(job.n_threads());
  const auto search_range = [&](Index begin, Index end, Index thread) {
    double* points = room(buffers[thread], (end - begin) * d);
    place(begin, end, points);
    searchers[thread].search(
        index, points, end - begin, nullptr, [&](Index i) { return k_of(begin + i); },
        [&](Index i, const Nearest& nearest) {
          if (i % 256 == 255) job.checkpoint();
          visit(begin + i, nearest);
        });
    job.advance(end - begin);
  };
  job.plan(n);
  job.for_ranges(n, rows_per_task(n, d, nanoseconds, job), nanoseconds * static_cast<double>(n),
                 search_range);
}

void Neighborhood::search(const MatrixView& X, const std::function<Index(Index)>& k_of,
                          Index largest_k, const Visit& visit, Job& job) const {
  require_dense(X);
  const auto place = [&](Index begin, Index end, double* out) {
    scaler.apply(row_range(X, begin, end), out);
  };
  search_points(X.n_rows, place, k_of, largest_k, visit, job);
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
  Neighbors result = {std::vector<double>(X.n_rows * k), std::vector<Index>(X.n_rows * k)};
  const auto list = [&](Index row, const Nearest& nearest) {
    list_rows(nearest, k, -1, &result.distances[row * k], &result.rows[row * k]);
  };
  search(X, [k](Index) { return k; }, k, list, job);
  return result;
}

Neighbors Neighborhood::kneighbors(Index k, Job& job) const {
  require_range("n_neighbors", k, 1, n_rows() - 1);
  Neighbors result = {std::vector<double>(n_rows() * k), std::vector<Index>(n_rows() * k)};
  const std::vector<double> points = index.points();
  const Index d = index.dimension();
  const auto place = [&](Index begin, Index end, double* out) {
    std::copy_n(&points[begin * d], (end - begin) * d, out);
  };
  const auto list = [&](Index row, const Nearest& nearest) {
    list_rows(nearest, k, row, &result.distances[row * k], &result.rows[row * k]);
  };
  search_points(n_rows(), place, [k](Index) { return k + 1; }, k + 1, list, job);
  return result;
}

void Neighborhood::classify(const MatrixView& X, const std::function<Index(Index)>& k_of,
                            Index largest_k,
                            const std::function<void(Index, const Nearest&, double*)>& count_votes,
                            double* proba, Job& job) const {
  const Index n_points = index.distinct().size();
  const auto visit = [&](Index row, const Nearest& nearest) {
    const std::span own(proba + row * n_classes(), n_classes());
    count_votes(row, nearest, own.data());
    // Negative weights can take a vote below zero.
    for (Index k = 0; k < n_classes(); ++k) own[k] = std::max(own[k], 0.0) * costs[k];
    normalise_votes(own);
    if (!breaks_ties || class_counts.break_tie(nearest, k_of(row), own)) return;
    std::vector<double> point(index.dimension());
    scaler.apply(row_range(X, row, row + 1), point.data());
    Searcher searcher;
    bool settled = false;
    for (Index reach = std::ssize(nearest.points); !settled;) {
      reach = 2 * reach + 16;
      searcher.search(
          index, point.data(), 1, nullptr, [=](Index) { return reach; },
          [&](Index, const Nearest& further) {
            // Where all rows have voted, the nearest decides.
            settled = class_counts.break_tie(further, k_of(row), own) ||
                      (reach >= n_points && (class_counts.break_tie(further, 0, own), true));
          });
    }
  };
  search(X, [&](Index row) { return k_of(row) + 1; }, largest_k + 1, visit, job);
}

Record Neighborhood::record() const {
  Record record("neighborhood");
  record.set("scaler", scaler.record()).set("dimension", dimension).set("y", y).set("costs", costs);
  record.set("breaks_ties", breaks_ties).set_field("points", index.points());
  return record;
}

}  // namespace rpensemble::detail
