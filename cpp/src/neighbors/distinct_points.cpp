#include "neighbors/distinct_points.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "support/random.hpp"

namespace rpensemble::detail {

DistinctPoints::DistinctPoints(std::span<const double> points, Index d, Job& job)
    : starts(1), rows(points.size() / d) {
  const Index n = std::ssize(rows);
  const auto point = [&](Index row) { return points.subspan(row * d, d); };
  const std::size_t mask = std::bit_ceil(2 * rows.size()) - 1;
  // Hashing in a pass of its own lets the table's cache misses overlap.
  std::vector<std::uint32_t> hashes(n);
  const auto hash_rows = [&](Index begin, Index end, Index) {
    for (Index row = begin; row < end; ++row) {
      Key hash = 0;
      // Adding zero turns -0 into 0.
      for (const double x : point(row)) {
        hash = (std::rotl(hash, 29) ^ std::bit_cast<Key>(x + 0.0)) * 0x9e3779b97f4a7c15;
      }
      hashes[row] = static_cast<std::uint32_t>(Random(hash).bits());
    }
  };
  job.for_ranges(n, ceil_div(Index{1} << 18, d), static_cast<double>(points.size()), hash_rows);
  std::vector<std::int32_t> first_rows(mask + 1, -1);
  std::vector<std::int32_t> point_of(n);
  for (std::int32_t row = 0; row < n; ++row) {
    std::size_t slot = hashes[row] & mask;
    while (first_rows[slot] >= 0 && (hashes[first_rows[slot]] != hashes[row] ||
                                     !std::ranges::equal(point(first_rows[slot]), point(row)))) {
      slot = (slot + 1) & mask;
    }
    if (first_rows[slot] < 0) {
      first_rows[slot] = row;
      point_of[row] = static_cast<std::int32_t>(size());
      starts.push_back(0);
    }
    point_of[row] = point_of[first_rows[slot]];
    ++starts[point_of[row] + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::int32_t> next = starts;
  for (std::int32_t row = 0; row < n; ++row) rows[next[point_of[row]]++] = row;
}

void DistinctPoints::renumber(const std::vector<std::int32_t>& order) {
  DistinctPoints result;
  result.starts.reserve(starts.size());
  result.rows.reserve(rows.size());
  result.starts.push_back(0);
  for (const auto point : order) {
    for (const auto row : rows_at(point)) result.rows.push_back(row);
    result.starts.push_back(static_cast<std::int32_t>(result.rows.size()));
  }
  *this = std::move(result);
}

}  // namespace rpensemble::detail
