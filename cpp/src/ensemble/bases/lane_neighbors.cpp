#include "ensemble/bases/lane_neighbors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ensemble/projection/lane_buffer.hpp"

namespace rpensemble::detail {
namespace {

/// The trees need finite points, which the numbers in a model file need not give.
std::vector<double> read_points(const float* entries, Index n, Index lane) {
  std::vector<double> points = read_lane<double>(entries, n, lane);
  std::ranges::replace_if(points, [](double value) { return !std::isfinite(value); }, 0.0);
  return points;
}

}  // namespace

bool LaneNeighbors::wants_trees(Index n_rows, const BaseSpec& spec, Index n_queries) {
  // For two classes, brute force needs only half as long a list of neighbours.
  const Index rows_per_corner = spec.n_classes == 2 && !spec.squared_error ? 400 : 200;
  return spec.d <= 16 && n_rows >= 350 * lanes() + (rows_per_corner << spec.d) && n_queries >= 400;
}

bool by_majority(const SortedRows& sample, const BaseSpec& spec, std::span<const Index> ks) {
  return !spec.squared_error && sample.n_classes == 2 && sample.costs[0] == sample.costs[1] &&
         std::ranges::all_of(ks, [](Index k) { return k % 2 == 1; });
}

LaneNeighbors::LaneNeighbors(const Projected& rows, const SortedRows& sample, const BaseSpec& spec,
                             Index n_queries, BaseScratch& scratch)
    : z_(rows.z),
      sample_(sample),
      d_(spec.d),
      scratch_(scratch),
      ks_(spec.n_neighbors),
      // A key gives up a bit for each doubling of the classes, after a rounding per coordinate.
      searcher_(1 + 5e-7 * static_cast<double>(sample.n_classes + d_)) {
  const Index n = n_fitted(sample);
  for (Index& k : ks_) k = std::min(k, std::max<Index>(n - (sample.leave_one_out ? 1 : 0), 1));
  by_majority_ = by_majority(sample, spec, ks_);
  // Brute force costs as much for one lane as for all.
  if (!wants_trees(n * lanes() / rows.n_lanes, spec, n_queries)) return;

  std::vector<int> y(n);
  for (int k = 0; k < sample.n_classes; ++k) {
    std::fill(y.begin() + sample.fit_starts[k], y.begin() + sample.fit_starts[k + 1], k);
  }
  const std::span groups(sample.groups, sample.groups != nullptr ? n : 0);
  for (Index lane = 0; lane < rows.n_lanes; ++lane) {
    NeighborIndex index(read_points(z_, n * d_, lane), d_, *scratch.job);
    LeaveOut leave_out(ClassCounts(index.distinct(), y, sample.n_classes), groups);
    trees_.push_back({std::move(index), std::move(leave_out)});
  }
}

Index LaneNeighbors::chunk() const {
  if (!trees_.empty()) {
    return std::max<Index>(256, (Index{1} << 18) / (std::ssize(ks_) * sample_.n_classes));
  }
  // All rows at once halves the distances to compute, while their lists fit the cache.
  const Index n = n_fitted(sample_);
  if (sample_.n_classes == 2 && n * (ks_.back() + d_) <= 50'000) return std::max<Index>(n, 64);
  return n * (ks_.back() + d_) < 1'000'000 ? 64 : 4;
}

float* LaneNeighbors::vote(const float* queries, Index n, Index first_row) {
  const kernels::Table& kernel = kernels::active();
  float* votes = lane_room(scratch_.floats, std::ssize(ks_) * n, sample_.n_classes);
  for (Index lane = 0; lane < std::ssize(trees_); ++lane) {
    vote_by_tree(lane, queries, n, first_row, votes);
  }
  if (trees_.empty()) {
    if (n * n_fitted(sample_) > 50'000) scratch_.job->checkpoint();
    kernel.lane_search(
        {z_, d_, queries, n, first_row, ks_.data(), std::ssize(ks_), by_majority_, votes}, sample_,
        room(scratch_.bytes, kernel.lane_search_bytes(n, ks_.back())));
  }
  return votes;
}

void LaneNeighbors::vote_by_tree(Index lane, const float* queries, Index n, Index first_row,
                                 float* votes) {
  const NeighborIndex& index = trees_[lane].index;
  LeaveOut& leave_out = trees_[lane].leave_out;
  const Index n_classes = sample_.n_classes;
  const Index n_lanes = lanes();
  std::vector<double> counts(ks_.size() * n_classes);
  const auto store = [&](Index query) {
    if (query % 1024 == 0) scratch_.job->checkpoint();
    for (Index i = 0; i < std::ssize(ks_); ++i) {
      for (Index k = 0; k < n_classes; ++k) {
        votes[((i * n + query) * n_classes + k) * n_lanes + lane] =
            static_cast<float>(counts[i * n_classes + k]) * sample_.costs[k];
      }
    }
  };
  // The tree only finds the candidates. They are ranked as the search in lanes would rank them, so
  // that the choice between the two never changes a vote.
  std::vector<std::pair<double, Index>> ranked;
  std::vector<double> distances;
  std::vector<Index> nearest_points;
  const auto count = [&](Index query, const Nearest& found) {
    ranked.clear();
    for (const Index point : found.points) {
      const float* row = z_ + index.distinct().rows_at(point)[0] * d_ * n_lanes;
      ranked.emplace_back(kernels::active().lane_distance(queries + query * d_ * n_lanes + lane,
                                                          row + lane, d_, n_classes),
                          point);
    }
    std::ranges::sort(ranked);
    distances.resize(ranked.size());
    nearest_points.resize(ranked.size());
    for (std::size_t i = 0; i < ranked.size(); ++i)
      std::tie(distances[i], nearest_points[i]) = ranked[i];
    leave_out.class_counts().count({distances, nearest_points}, ks_, counts.data());
    store(query);
  };
  if (!sample_.leave_one_out) {
    const std::vector<double> points = read_points(queries, n * d_, lane);
    searcher_.search(
        index, Queries::of(points.data(), n, d_), 0, n, {}, [&](Index) { return ks_.back(); },
        count, *scratch_.job);
    return;
  }
  Rows rows(n);
  std::iota(rows.begin(), rows.end(), first_row);
  leave_out.sort_for_search(rows);
  for (const auto row : rows) {
    const Index query = row - first_row;
    leave_out.search(
        searcher_, index, row, ks_.back(),
        [&](Index, const Nearest& found) { count(query, found); }, *scratch_.job);
  }
}

}  // namespace rpensemble::detail
