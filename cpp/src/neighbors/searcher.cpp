#include "neighbors/searcher.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/dispatch.hpp"

namespace rpensemble::detail {

void Searcher::search(const NeighborIndex& index, const Queries& queries, Index begin, Index end,
                      const Voters& voters, const Sizes& k_of, const Visit& visit, Job& job) {
  if (index.kind_ != NeighborIndex::Kind::wide) {
    double* points = room(queries_, (end - begin) * index.d_);
    queries.write(begin, end, 0, index.d_, points);
    if (begin == 0) return search_short(index, points, end, voters.penalties, k_of, visit);
    search_short(
        index, points, end - begin, voters.penalties, [&](Index i) { return k_of(begin + i); },
        [&](Index i, const Nearest& nearest) { visit(begin + i, nearest); });
    return;
  }
  const WideTable::Estimates found = index.wide_.estimate(queries, begin, end, job);
  for (Index i = 0; i < end - begin; ++i) {
    job.checkpoint();
    visit(begin + i, settle(index, queries, begin + i, &found.distances[i * index.distinct_.size()],
                            found.margins[i], voters, k_of(begin + i)));
  }
}

// Points whose intervals overlap form a run. Runs are in order, so only within one can measuring
// change anything.
Nearest Searcher::settle(const NeighborIndex& index, const Queries& queries, Index query,
                         const double* estimates, double margin, const Voters& voters, Index k) {
  const WideTable& table = index.wide_;
  const auto margin_of = [&](Index point) {
    return margin + table.margin(point) + std::abs(estimates[point]) * (tie_factor_ - 1);
  };
  ranked_.clear();
  for (Index point = 0; point < index.distinct_.size(); ++point) {
    if (voters.penalties == nullptr || voters.penalties[point] == 0)
      ranked_.emplace_back(estimates[point] - margin_of(point), point);
  }
  std::ranges::sort(ranked_);
  const Index n = std::ssize(ranked_);
  double* distances = room(distances_, n);
  Index* points = room(points_, n);
  double* exact = nullptr;
  Index end = 0;
  for (Index first = 0; first < std::min(k, n); first = end) {
    double reach = 0;
    bool matters = voters.classes == nullptr;
    do {
      const Index point = ranked_[end].second;
      reach = std::max(reach, estimates[point] + margin_of(point));
      matters = matters ||
                (end > first && (voters.classes[point] < 0 ||
                                 voters.classes[point] != voters.classes[ranked_[first].second]));
      ++end;
    } while (end < n && ranked_[end].first <= reach);
    if (matters && exact == nullptr)
      queries.write(query, query + 1, 0, index.d_, exact = room(queries_, index.d_));
    const auto run = std::span(ranked_).subspan(first, end - first);
    for (auto& [distance, point] : run)
      distance = matters ? table.measure(exact, point) : std::max(estimates[point], 0.0);
    std::ranges::sort(run);
    for (Index i = first; i < end; ++i) std::tie(distances[i], points[i]) = ranked_[i];
  }
  return {std::span(distances, end), std::span(points, end)};
}

void Searcher::search_short(const NeighborIndex& index, const double* queries, Index n,
                            const double* penalties, const Sizes& k_of, const Visit& visit) {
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
    const Index k = std::clamp<Index>(k_of(query), 1, n_points);
    return kernels::Candidates{k, tie_factor_, penalties, found_distances_.get(),
                               found_points_.get()};
  };

  if (index.kind_ == NeighborIndex::Kind::tree) {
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
