// Exact brute-force search. Single-precision lower bounds rule out most points, and only the rest
// are measured, in double precision.
#pragma once

#include "kernels/candidates.hpp"
#include "kernels/product.hpp"

namespace rpensemble::kernels {
namespace {

RP_INLINE double squared_distance(const double* a, const double* b, Index d) {
  Doubles sums = {};
  Index j = 0;
  for (; j + kDoubleLanes <= d; j += kDoubleLanes) {
    const Doubles gap = load<Doubles>(a + j) - load<Doubles>(b + j);
    sums = fma(gap, gap, sums);
  }
  double sum = lane_sum(sums);
  for (; j < d; ++j) sum += (a[j] - b[j]) * (a[j] - b[j]);
  return sum;
}

/// Several sums hide each other's latency.
double long_squared_distance(const double* a, const double* b, Index d) {
  constexpr Index kPart = 128;
  double sum = 0;
  for (Index j = 0; j < d; j += kPart) sum += squared_distance(a + j, b + j, min(kPart, d - j));
  return sum;
}

float centre_and_round(const double* values, const double* centers, Index n,
                       float* __restrict out) {
  for (Index j = 0; j < n; ++j)
    out[j] = static_cast<float>(min(max(values[j] - centers[j], -1e16), 1e16));
  Floats sums = {};
  Index j = 0;
  for (; j + kLanes <= n; j += kLanes)
    sums = fma(load<Floats>(out + j), load<Floats>(out + j), sums);
  float sum = sum_of_lanes(sums);
  for (; j < n; ++j) sum += out[j] * out[j];
  return sum;
}

void add_to_doubles(const float* values, Index n, double* __restrict totals) {
  for (Index i = 0; i < n; ++i) totals[i] += values[i];
}

/// A lower bound that about k points reach: the k-th smallest of the minima of disjoint subsets.
/// `minima` has room for n + 2 * kLeafSize values.
float likely_reach(const float* lower_bounds, Index n, Index k, double* minima) {
  const Index n_vectors = (n + kLanes - 1) / kLanes;
  const Index n_subsets = min(n_vectors, 4 * k / kLanes + 1);
  Index n_finite = 0;
  for (Index subset = 0; subset < n_subsets; ++subset) {
    Floats lowest = splat<Floats>(kInfinity);
    for (Index v = n_vectors * subset / n_subsets; v < n_vectors * (subset + 1) / n_subsets; ++v) {
      lowest = min(load<Floats>(lower_bounds + v * kLanes), lowest);
    }
    n_finite += count_bits(at_most(lowest, splat<Floats>(3e38)));
    RP_UNROLL
    for (int l = 0; l < kLanes; ++l) minima[subset * kLanes + l] = lowest[l];
  }
  if (n_finite < k) return 3e38F;
  return static_cast<float>(bound_for_smallest(minima, n_subsets * kLanes, k, 3e38));
}

void search_table(const PointTable& table, const double* query, const float* lower_bounds,
                  double offset, Candidates& found) {
  Collector collector(found);
  // Listing the points first lets their loads overlap.
  const auto measure_between = [&](float low, float high) {
    constexpr Index kBatch = 256;
    Index listed[kBatch + kLanes];
    for (Index first = 0; first < table.n;) {
      Index count = 0;
      for (; first < table.n && count < kBatch; first += kLanes) {
        const auto bounds = load<Floats>(lower_bounds + first);
        for (unsigned inside =
                 at_most(bounds, splat<Floats>(high)) & ~at_most(bounds, splat<Floats>(low));
             inside != 0; inside &= inside - 1) {
          listed[count++] = first + first_bit(inside);
        }
      }
      for (Index i = 0; i < count; ++i) {
        collector.offer(squared_distance(query, table.points + listed[i] * table.d, table.d),
                        listed[i]);
      }
    }
  };
  const float reach = likely_reach(lower_bounds, table.n, found.k, found.distances);
  measure_between(static_cast<float>(-kInfinity), reach);
  collector.trim();
  const double needed = min(collector.bound() - offset, 2e38);
  const auto rounded_up = static_cast<float>(needed + __builtin_fabs(needed) * 1e-6 + 1e-30);
  if (rounded_up > reach) measure_between(reach, rounded_up);
  found.count = collector.finish();
}

}  // namespace
}  // namespace rpensemble::kernels
