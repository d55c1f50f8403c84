// Walks a tree of boxes in double precision, testing a node's boxes and a leaf's points in lanes.
#pragma once

#include "kernels/candidates.hpp"
#include "kernels/elementary.hpp"

namespace rpensemble::kernels {
namespace {

constexpr int kLeafVectors = kLeafSize / kDoubleLanes;
constexpr int kNodeVectors = kFanOut / kDoubleLanes;
constexpr int kMostLevels = 12;

/// Squared distances from the query to a node's boxes.
RP_INLINE void box_distances(const Tree& tree, Index level, Index node, const double* query,
                             Doubles (&sums)[kNodeVectors]) {
  const double* box = tree.boxes + (tree.level_starts[level] + node) * tree.d * 2 * kFanOut;
  RP_UNROLL
  for (Doubles& sum : sums) sum = Doubles{};
  for (Index j = 0; j < tree.d; ++j, box += 2 * kFanOut) {
    RP_UNROLL
    for (Index v = 0; v < kNodeVectors; ++v) {
      const Doubles below = load<Doubles>(box + v * kDoubleLanes) - query[j];
      const Doubles above = query[j] - load<Doubles>(box + kFanOut + v * kDoubleLanes);
      const Doubles gap = max(max(below, above), Doubles{});
      sums[v] = fma(gap, gap, sums[v]);
    }
  }
}

/// Calls visitor.leaf(first point, squared distances) for each leaf within visitor.bound(),
/// nearer boxes first.
template <class Visitor>
RP_INLINE void walk(const Tree& tree, const double* query, Visitor& visitor) {
  Doubles pending[kMostLevels][kNodeVectors];
  Index level = tree.n_levels - 1;
  Index node = 0;
  box_distances(tree, level, node, query, pending[level]);
  while (true) {
    Doubles lowest = pending[level][0];
    RP_UNROLL
    for (int v = 1; v < kNodeVectors; ++v) lowest = min(lowest, pending[level][v]);
    const double nearest = lowest_lane(lowest);
    if (!(nearest <= visitor.bound())) {
      if (++level == tree.n_levels) return;
      node /= kFanOut;
      continue;
    }
    unsigned matches = 0;
    RP_UNROLL
    for (Index v = 0; v < kNodeVectors; ++v) {
      matches |= at_most(pending[level][v], splat<Doubles>(nearest)) << (v * kDoubleLanes);
    }
    const Index slot = first_bit(matches);
    RP_UNROLL
    for (Index v = 0; v < kNodeVectors; ++v) {
      pending[level][v] =
          lane_numbers() + v * kDoubleLanes == slot ? splat<Doubles>(kInfinity) : pending[level][v];
    }
    const Index child = node * kFanOut + slot;
    if (level > 0) {
      node = child;
      --level;
      box_distances(tree, level, node, query, pending[level]);
      continue;
    }
    Doubles sums[kLeafVectors] = {};
    const double* leaf = tree.leaves + child * tree.d * kLeafSize;
    for (Index j = 0; j < tree.d; ++j, leaf += kLeafSize) {
      RP_UNROLL
      for (Index v = 0; v < kLeafVectors; ++v) {
        const Doubles gap = load<Doubles>(leaf + v * kDoubleLanes) - query[j];
        sums[v] = fma(gap, gap, sums[v]);
      }
    }
    visitor.leaf(child * kLeafSize, sums);
  }
}

struct NearestVisitor : Collector {
  using Collector::Collector;

  RP_INLINE void leaf(Index first, const Doubles (&distances)[kLeafVectors]) {
    RP_UNROLL
    for (Index v = 0; v < kLeafVectors; ++v) offer(distances[v], first + v * kDoubleLanes);
    trim_if_full();
  }
};

void search_tree(const Tree& tree, const double* query, Candidates& found) {
  NearestVisitor visitor(found);
  walk(tree, query, visitor);
  found.count = visitor.finish();
}

/// Sums kernels relative to the largest so far, so that nothing underflows in high dimension.
struct KernelVisitor {
  /// Kernels under exp(-20) of the largest are dropped.
  static constexpr double kReach = 40;

  const double* weights;
  double nearest = kLargestDouble;
  Doubles sum = {};
  /// Kept apart, so that leaving out a row's own kernel cancels no digits.
  Doubles coincident = {};

  double bound() const { return nearest + kReach; }

  RP_INLINE void leaf(Index first, Doubles (&distances)[kLeafVectors]) {
    Doubles lowest = splat<Doubles>(kInfinity);
    RP_UNROLL
    for (Index v = 0; v < kLeafVectors; ++v) {
      coincident +=
          distances[v] == 0 ? load<Doubles>(weights + first + v * kDoubleLanes) : Doubles{};
      distances[v] = distances[v] == 0 ? splat<Doubles>(kInfinity) : distances[v];
      lowest = min(lowest, distances[v]);
    }
    if (at_most(lowest, splat<Doubles>(bound())) == 0) return;
    if (at_most(lowest, splat<Doubles>(nearest)) != 0) {
      const double nearer = lowest_lane(lowest);
      sum *= exp(splat<Doubles>((nearer - nearest) / 2));
      nearest = nearer;
    }
    RP_UNROLL
    for (Index v = 0; v < kLeafVectors; ++v) {
      sum = fma(load<Doubles>(weights + first + v * kDoubleLanes),
                exp((nearest - distances[v]) * 0.5), sum);
    }
  }
};

double log_kernel_sum(const Tree& tree, const double* weights, const double* query,
                      double own_weight) {
  KernelVisitor visitor = {weights};
  walk(tree, query, visitor);
  const double others = __builtin_log(lane_sum(visitor.sum)) - visitor.nearest / 2;
  const double coincident = lane_sum(visitor.coincident) - own_weight;
  return coincident > 0 ? __builtin_log(coincident + __builtin_exp(others)) : others;
}

}  // namespace
}  // namespace rpensemble::kernels
