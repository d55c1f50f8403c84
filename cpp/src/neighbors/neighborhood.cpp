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
  scaler = Scaler(X, scaling, job);
  dimension = scaler.n_features();
  if (scaling == Scaling::none) {
    // The caller's own Euclidean distances: every column, and no rounding from centring.
    scaler = scaler.for_columns(all_rows(X.n_columns));
    std::ranges::fill(scaler.center, 0.0);
  }
  index = NeighborIndex(scaled(X, job), scaler.n_features(), job);
  electorate = Electorate(index.sites(), y, n_classes());
}

void Neighborhood::restore(const std::vector<double>& points) {
  scaler.validate(scaler.n_columns());
  require_stored(scaler.taming == Taming(), "scaling");
  require_stored(!y.empty() && all_below(y, n_classes()) && dimension >= 1 &&
                     std::ssize(points) == n_rows() * scaler.n_features() &&
                     are_coordinates(points),
                 "training rows");
  Job job({});
  index = NeighborIndex(points, scaler.n_features(), job);
  electorate = Electorate(index.sites(), y, n_classes());
}

std::vector<double> Neighborhood::scaled(const MatrixView& X, Job& job) const {
  require_dense(X);
  std::vector<double> points(X.n_rows * scaler.n_features());
  scaler.transform(X, points.data(), scaler.n_features(), 1, job);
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
    scaler.transform(row_range(X, begin, end), out, index.dimension(), 1);
  };
  search_points(X.n_rows, place, k_of, largest_k, visit, job);
}

void Neighborhood::search(const MatrixView& X, Index k, const Visit& visit, Job& job) const {
  search(X, [k](Index) { return k; }, k, visit, job);
}

void Neighborhood::list_rows(const Nearest& nearest, Index k, Index skipped_row, double* distances,
                             Index* rows) const {
  const Sites& sites = index.sites();
  for (Index i = 0, count = 0; count < k && i < std::ssize(nearest.sites); ++i) {
    const double distance = std::sqrt(nearest.squared_distances[i]) * scaler.unit;
    for (const Index row : sites.rows_at(nearest.sites[i])) {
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
  search(X, k, list, job);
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

void Neighborhood::to_probabilities(double* votes) const {
  // Negative weights can take a vote below zero.
  for (Index k = 0; k < n_classes(); ++k) votes[k] = std::max(votes[k], 0.0) * costs[k];
  normalise_votes(std::span(votes, n_classes()));
}

}  // namespace rpensemble::detail
