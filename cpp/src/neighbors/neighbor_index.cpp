#include "neighbors/neighbor_index.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/dispatch.hpp"

namespace rpensemble::detail {

NeighborIndex::NeighborIndex(std::span<const double> points, Index d, Job& job)
    : d_(d), distinct_(points, d) {
  std::vector<double> distinct(distinct_.size() * d);
  for (Index point = 0; point < distinct_.size(); ++point) {
    std::copy_n(&points[distinct_.rows_at(point)[0] * d], d, &distinct[point * d]);
  }
  // A tree can prune only once it has cut most coordinates a few times.
  uses_tree_ =
      d <= 5 || std::log2(static_cast<double>(distinct_.size())) >= static_cast<double>(d + 5);
  if (uses_tree_) {
    std::vector<std::int32_t> order;
    tree_ = BoxTree(std::move(distinct), d, order, job);
    distinct_.renumber(order);
  } else {
    table_ = PointTable(std::move(distinct), d);
  }
}

std::vector<double> NeighborIndex::points() const {
  std::vector<double> result(n_rows() * d_);
  for (Index point = 0; point < distinct_.size(); ++point) {
    for (const Index row : distinct_.rows_at(point)) {
      for (Index j = 0; j < d_; ++j) {
        result[row * d_ + j] =
            uses_tree_ ? tree_.coordinate(point, j) : table_.view().points[point * d_ + j];
      }
    }
  }
  return result;
}

double NeighborIndex::nanoseconds(Index k) const {
  const auto d = static_cast<double>(d_);
  const double finding =
      uses_tree_ ? 50 * std::exp2(0.7 * d) : static_cast<double>(distinct_.size()) * (d + 10) / 100;
  return finding + static_cast<double>(k) * (15 + d);
}

void Searcher::search(const NeighborIndex& index, const double* queries, Index n,
                      const double* penalties, const std::function<Index(Index)>& k_of,
                      const std::function<void(Index, const Nearest&)>& visit) {
  const kernels::Table& kernel = kernels::active();
  const Index d = index.d_;
  const Index n_points = index.distinct_.size();
  if (capacity_ < n_points) {
    capacity_ = 0;
    found_distances_.reset(new double[n_points + 2 * kernels::kLeafSize]);
    found_points_.reset(new Index[n_points + 2 * kernels::kLeafSize]);
    capacity_ = n_points;
  }
  const auto candidates = [&](Index query) {
    return kernels::Candidates{std::clamp<Index>(k_of(query), 1, n_points),
                               tie_factor_,
                               penalties,
                               found_distances_.get(),
                               found_points_.get(),
                               0};
  };

  if (index.uses_tree_) {
    const kernels::Tree tree = index.tree_.view();
    const auto search_one = [&](Index query) {
      kernels::Candidates found = candidates(query);
      kernel.search_tree(tree, queries + query * d, found);
      visit(query, sorted(found));
    };
    if (n == 1) return search_one(0);
    std::ranges::for_each(index.tree_.coherent_order(queries, n), search_one);
    return;
  }

  // A block of queries shares each pass over the points; its bounds take at most 32 MB.
  constexpr Index kBlock = 24;
  const Index stride = index.table_.stride();
  const Index block = std::min(n, std::clamp<Index>((Index{1} << 23) / stride, 1, kBlock));
  float* bounds = room(bounds_, block * stride);
  std::array<double, kBlock> offsets = {};
  for (Index first = 0; first < n; first += block) {
    const Index count = std::min(block, n - first);
    index.table_.bound_distances(queries + first * d, count, bounds, offsets.data(), scratch_);
    for (Index q = 0; q < count; ++q) {
      float* row = bounds + q * stride;
      for (Index point = 0; penalties != nullptr && point < n_points; ++point) {
        row[point] += static_cast<float>(penalties[point]);
      }
      kernels::Candidates found = candidates(first + q);
      kernel.search_table(index.table_.view(), queries + (first + q) * d, row, offsets[q], found);
      visit(first + q, sorted(found));
    }
  }
}

Nearest Searcher::sorted(const kernels::Candidates& found) {
  constexpr Index kFew = 64;
  const Index n = found.count;
  const Index size = n <= std::ssize(points_) ? n : std::max(2 * n, kFew);
  double* distances = room(distances_, size);
  Index* points = room(points_, size);
  const Nearest result = {std::span(distances, n), std::span(points, n)};
  if (n <= kFew) {
    kernels::active().sort_few(found, distances, points);
    return result;
  }

  // Equal buckets nearly sort the distances, and insertion finishes.
  double low = found.distances[0];
  double high = low;
  for (Index i = 0; i < n; ++i) {
    low = std::min(low, found.distances[i]);
    high = std::max(high, found.distances[i]);
  }
  const Index n_buckets = 4 * n;
  const double scale = static_cast<double>(n_buckets - 1) / std::max(high - low, 1e-290);
  const auto bucket = [&](Index i) {
    return static_cast<Index>((found.distances[i] - low) * scale);
  };
  std::int32_t* next = room(buckets_, 4 * std::ssize(points_) + 1);
  std::fill_n(next, n_buckets + 1, 0);
  for (Index i = 0; i < n; ++i) ++next[bucket(i) + 1];
  std::partial_sum(next, next + n_buckets, next);
  for (Index i = 0; i < n; ++i) {
    const Index place = next[bucket(i)]++;
    distances[place] = found.distances[i];
    points[place] = found.points[i];
  }
  Index moves = 0;
  for (Index i = 1; i < n && moves < 16 * n; ++i) {
    for (Index at = i; at > 0 && distances[at] < distances[at - 1]; --at, ++moves) {
      std::swap(distances[at], distances[at - 1]);
      std::swap(points[at], points[at - 1]);
    }
  }
  if (moves < 16 * n) return result;

  // Outliers have crowded the rest into a few buckets.
  std::vector<std::pair<double, Index>> pairs(n);
  for (Index i = 0; i < n; ++i) pairs[i] = {distances[i], points[i]};
  std::ranges::sort(pairs);
  for (Index i = 0; i < n; ++i) std::tie(distances[i], points[i]) = pairs[i];
  return result;
}

}  // namespace rpensemble::detail
