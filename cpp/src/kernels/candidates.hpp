// Gathers the nearest points to one query: everything under a bound is kept, unsorted, and the
// bound is lowered from time to time.
#pragma once

#include "kernels/lanes.hpp"

namespace rpensemble::kernels {
namespace {

constexpr double kLargestDouble = 1.7976931348623157e308;

RP_INLINE Longs lane_numbers() {
  Longs numbers;
  RP_UNROLL
  for (int l = 0; l < kDoubleLanes; ++l) numbers[l] = l;
  return numbers;
}

template <class V, class Combine>
RP_INLINE auto reduce(V values, const Combine& combine) {
  constexpr int kCount = sizeof(V) / sizeof(values[0]);
  RP_UNROLL
  for (int half = kCount / 2; half > 0; half /= 2) {
    RP_UNROLL
    for (int l = 0; l < half; ++l) values[l] = combine(values[l], values[l + half]);
  }
  return values[0];
}

RP_INLINE double lowest_lane(Doubles values) {
  return reduce(values, [](double a, double b) { return min(a, b); });
}

RP_INLINE double lane_sum(Doubles values) {
  return reduce(values, [](double a, double b) { return a + b; });
}

/// A value with at least k of the n values at or under it, and few more. The values are padded
/// with infinity to a whole vector, and at least k are at most `high`.
double bound_for_smallest(const double* values, Index n, Index k, double high) {
  Doubles lows = splat<Doubles>(high);
  Doubles highs = splat<Doubles>(-kLargestDouble);
  for (Index i = 0; i < n; i += kDoubleLanes) {
    const auto value = load<Doubles>(values + i);
    lows = min(value, lows);
    highs = value <= high ? max(value, highs) : highs;
  }
  double low = lowest_lane(lows);
  high = -lowest_lane(-highs);
  if (k == 1) return low;
  const Index enough = k + k / 8;
  Index n_low = 1;
  Index n_high = n;
  for (int step = 0; step < 48 && n_high > enough; ++step) {
    // Interpolate at first; ties and outliers fall back on bisection.
    const double share = step < 4 ? static_cast<double>(k + enough + 1 - 2 * n_low) / 2 /
                                        static_cast<double>(n_high - n_low + 1)
                                  : 0.5;
    const double middle = low + (high - low) * share;
    if (step >= 8 && n_high < 2 * k) break;
    Index count = 0;
    for (Index i = 0; i < n; i += kDoubleLanes) {
      count += count_bits(at_most(load<Doubles>(values + i), splat<Doubles>(middle)));
    }
    const bool suffices = count >= k;
    high = suffices ? middle : high;
    n_high = suffices ? count : n_high;
    low = suffices ? low : middle;
    n_low = suffices ? n_low : count;
  }
  return high;
}

class Collector {
 public:
  explicit Collector(const Candidates& found) : found_(found), next_trim_(found.k + found.k / 4) {
    found_.count = 0;
  }

  /// Points further than this are not needed.
  double bound() const { return bound_; }

  RP_INLINE void offer(Doubles distances, Index first_point) {
    if (found_.penalties != nullptr) distances += load<Doubles>(found_.penalties + first_point);
    keep(distances, lane_numbers() + first_point);
  }

  RP_INLINE void offer(double distance, Index point) {
    found_.distances[found_.count] = distance;
    found_.points[found_.count] = point;
    found_.count += distance <= bound_ ? 1 : 0;
  }

  RP_INLINE void trim_if_full() {
    if (found_.count >= next_trim_) trim();
  }

  void trim() {
    const Index n = found_.count;
    store(found_.distances + n, splat<Doubles>(kInfinity));
    if (n < found_.k) return;
    bound_ =
        min(bound_, bound_for_smallest(found_.distances, n, found_.k, bound_) * found_.tie_factor);
    found_.count = 0;
    for (Index i = 0; i < n; i += kDoubleLanes) {
      keep(load<Doubles>(found_.distances + i), load<Longs>(found_.points + i));
    }
    next_trim_ = found_.count + found_.count / 2 + 1;
  }

  /// Returns the number of candidates.
  Index finish() {
    if (found_.count > found_.k + found_.k / 4) trim();
    store(found_.distances + found_.count, splat<Doubles>(kInfinity));
    return found_.count;
  }

 private:
  RP_INLINE void keep(Doubles distances, Longs points) {
    const unsigned near = at_most(distances, splat<Doubles>(bound_));
    compress(near, distances, points, found_.distances + found_.count,
             found_.points + found_.count);
    found_.count += count_bits(near);
  }

  Candidates found_;
  Index next_trim_;
  double bound_ = kLargestDouble;
};

/// Each candidate's place is the number of those that are nearer, after equal ones before it.
void sort_few(const Candidates& found, double* distances, Index* points) {
  std::uint64_t taken = 0;
  for (Index i = 0; i < found.count; ++i) {
    const Doubles limit = splat<Doubles>(found.distances[i]);
    Index place = 0;
    for (Index j = 0; j < found.count; j += kDoubleLanes) {
      place += kDoubleLanes - count_bits(at_most(limit, load<Doubles>(found.distances + j)));
    }
    while (((taken >> place) & 1U) != 0) ++place;
    taken |= std::uint64_t{1} << place;
    distances[place] = found.distances[i];
    points[place] = found.points[i];
  }
}

}  // namespace
}  // namespace rpensemble::kernels
