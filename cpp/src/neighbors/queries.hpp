#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "support/buffer.hpp"
#include "support/job.hpp"

namespace rpensemble::detail {

/// Points that are written out only when, and as far as, they are needed. Long ones are then never
/// copied whole.
struct Queries {
  /// Of row-major points that outlive it.
  static Queries of(const double* points, Index n, Index d) {
    return {n, [=](Index begin, Index end, Index first, Index count, double* out) {
              for (Index i = begin; i < end; ++i)
                out = std::copy_n(points + i * d + first, count, out);
            }};
  }

  std::vector<double> all(Index d) const {
    std::vector<double> points(n * d);
    write(0, n, 0, d, points.data());
    return points;
  }

  Index n = 0;
  /// Writes coordinates [first, first + count) of points [begin, end), row-major.
  std::function<void(Index begin, Index end, Index first, Index count, double* out)> write;
};

/// Tasks of at most 50 ms and 8 MB. Long ones search faster, since they can sort their queries.
inline Index short_queries_per_task(Index n, Index d, double nanoseconds, const Job& job) {
  const Index balanced = job.n_threads() > 1 ? ceil_div(n, 4 * job.n_threads()) : n;
  return std::max<Index>(
      1, std::min({balanced, static_cast<Index>(5e7 / nanoseconds), (Index{1} << 20) / d}));
}

}  // namespace rpensemble::detail
