#pragma once

#include <span>
#include <vector>

#include "support/job.hpp"

namespace rpensemble::detail {

/// The distinct points of a set, each with the rows that lie on it. Searching these keeps the
/// cost of a query down however many rows are tied.
struct DistinctPoints {
  DistinctPoints() = default;
  /// `points` is row-major. Points are numbered in order of their first rows.
  DistinctPoints(std::span<const double> points, Index d, Job& job);

  Index size() const { return std::ssize(starts) - 1; }
  std::span<const std::int32_t> rows_at(Index point) const {
    return std::span(rows).subspan(starts[point], starts[point + 1] - starts[point]);
  }
  /// Point i becomes the one that was order[i].
  void renumber(const std::vector<std::int32_t>& order);

  std::vector<std::int32_t> starts;
  std::vector<std::int32_t> rows;
};

}  // namespace rpensemble::detail
