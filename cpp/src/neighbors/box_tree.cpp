#include "neighbors/box_tree.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

namespace rpensemble::detail {
namespace {

using kernels::kFanOut;
using kernels::kLeafSize;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The left side takes a power of two, so that every node covers consecutive, aligned leaves.
Index left_leaves(Index n_leaves) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(n_leaves - 1)));
}

/// The value of a given rank, by quickselect without branches on the data. It overwrites both
/// arrays, which have room for n values.
double select_rank(double* values, double* spare, Index n, Index rank) {
  while (n > 12) {
    const double a = values[n / 4];
    const double b = values[n / 2];
    const double pivot = std::max(std::min(a, b), std::min(std::max(a, b), values[n - 1 - n / 4]));
    Index n_below = 0;
    Index n_above = 0;
    for (Index i = 0; i < n; ++i) {
      const double value = values[i];
      values[n_below] = value;
      spare[n_above] = value;
      n_below += value < pivot ? 1 : 0;
      n_above += value > pivot ? 1 : 0;
    }
    if (rank >= n_below && rank < n - n_above) return pivot;
    const Index before = n;
    if (rank < n_below) {
      n = n_below;
    } else {
      rank -= n - n_above;
      n = n_above;
      std::swap(values, spare);
    }
    if (before > 1000 && 20 * n > 19 * before) break;  // a poor pivot: take the guaranteed way
  }
  std::nth_element(values, values + rank, values + n);
  return values[rank];
}

}  // namespace

/// Each cut copies its points to the other of two arrays, so that all reading is sequential.
struct BoxTree::Builder {
  struct Range {
    Index first_leaf;
    Index n_leaves;
    Index side;
  };

  BoxTree& tree;
  std::vector<std::int32_t>& order;
  Index n;
  std::array<std::vector<double>, 2> points;
  std::array<std::vector<std::int32_t>, 2> numbers;
  std::array<std::vector<double>, 2> keys;

  /// The coordinate in which a sample of the points spreads most.
  Index widest(const double* source, Index count) const {
    const Index d = tree.d_;
    const Index step = ceil_div(count, 48);
    std::pair<double, Index> best = {-1, 0};
    for (Index j = 0; j < d; ++j) {
      double sum = 0;
      for (Index i = step; i < count; i += step) {
        sum += std::abs(source[i * d + j] - source[(i - step) * d + j]);
      }
      best = std::max(best, {sum, j});
    }
    if (best.first > 0) return best.second;
    // The sample is one repeated point, but the rest need not be.
    const double* end = source + count * d;
    return (std::mismatch(source + d, end, source).first - source) % d;
  }

  std::array<Range, 2> cut(const Range& range) {
    const Index d = tree.d_;
    const Index begin = range.first_leaf * kLeafSize;
    const Index count = std::min(n - begin, range.n_leaves * kLeafSize);
    const Index left = left_leaves(range.n_leaves);
    const double* source = points[range.side].data() + begin * d;
    const Index j = widest(source, count);
    for (Index i = 0; i < count; ++i) keys[0][begin + i] = source[i * d + j];
    const double value = select_rank(&keys[0][begin], &keys[1][begin], count, left * kLeafSize);
    tree.cuts_[range.first_leaf + left] = {j, value};

    Index ties_for_left = left * kLeafSize;
    for (Index i = 0; i < count; ++i) ties_for_left -= source[i * d + j] < value ? 1 : 0;
    Index next_left = begin;
    Index next_right = begin + left * kLeafSize;
    double* target = points[1 - range.side].data();
    for (Index i = 0; i < count; ++i, source += d) {
      Index goes_left = source[j] < value ? 1 : 0;
      if (source[j] == value && ties_for_left-- > 0) goes_left = 1;
      const Index place = next_right + goes_left * (next_left - next_right);
      next_left += goes_left;
      next_right += 1 - goes_left;
#pragma GCC unroll 2
      for (Index c = 0; c < d; ++c) target[place * d + c] = source[c];
      numbers[1 - range.side][place] = numbers[range.side][begin + i];
    }
    return {{{range.first_leaf, left, 1 - range.side},
             {range.first_leaf + left, range.n_leaves - left, 1 - range.side}}};
  }

  void finish(const Range& range) {
    if (range.n_leaves > 1) {
      for (const Range& half : cut(range)) finish(half);
      return;
    }
    const Index d = tree.d_;
    const Index begin = range.first_leaf * kLeafSize;
    for (Index i = begin; i < std::min(n, begin + kLeafSize); ++i) {
      order[i] = numbers[range.side][i];
      for (Index j = 0; j < d; ++j) {
        tree.leaves_[begin * d + j * kLeafSize + i - begin] = points[range.side][i * d + j];
      }
    }
  }
};

BoxTree::BoxTree(std::vector<double> points, Index d, std::vector<std::int32_t>& order, Job& job)
    : d_(d), n_leaves_(ceil_div(std::ssize(points) / d, kLeafSize)), cuts_(n_leaves_) {
  const Index n = std::ssize(points) / d;
  leaves_.assign(n_leaves_ * kLeafSize * d, kInfinity);
  order.resize(n);
  std::iota(order.begin(), order.end(), 0);
  Builder builder = {.tree = *this,
                     .order = order,
                     .n = n,
                     .points = {std::move(points), std::vector<double>(n * d)},
                     .numbers = {order, order},
                     .keys = {std::vector<double>(n), std::vector<double>(n)}};
  // Level by level until the ranges are small enough to be a task each.
  constexpr Index kTaskLeaves = 256;
  std::vector<Builder::Range> ranges = {{0, n_leaves_, 0}};
  while (!ranges.empty()) {
    std::vector<Builder::Range> halves(2 * ranges.size());
    job.for_each(std::ssize(ranges), 20.0 * static_cast<double>(n), [&](Index i, Index) {
      if (ranges[i].n_leaves <= kTaskLeaves) {
        builder.finish(ranges[i]);
      } else {
        std::ranges::copy(builder.cut(ranges[i]), halves.begin() + 2 * i);
      }
    });
    std::erase_if(halves, [](const Builder::Range& range) { return range.n_leaves == 0; });
    ranges = std::move(halves);
  }
  bound_leaves(n);
}

void BoxTree::bound_leaves(Index n) {
  Index n_nodes = 0;
  for (Index n_boxes = n_leaves_; level_starts_.empty() || n_boxes > 1;) {
    level_starts_.push_back(n_nodes);
    n_boxes = ceil_div(n_boxes, kFanOut);
    n_nodes += n_boxes;
  }
  // An empty box runs from infinity to minus infinity, and is infinitely far from any query.
  boxes_.resize(n_nodes * d_ * 2 * kFanOut);
  for (Index i = 0; i < std::ssize(boxes_); ++i) {
    boxes_[i] = i / kFanOut % 2 == 0 ? kInfinity : -kInfinity;
  }
  for (Index leaf = 0; leaf < n_leaves_; ++leaf) {
    for (Index j = 0; j < d_; ++j) {
      double low = kInfinity;
      double high = -kInfinity;
      for (Index i = leaf * kLeafSize; i < std::min(n, (leaf + 1) * kLeafSize); ++i) {
        low = std::min(low, coordinate(i, j));
        high = std::max(high, coordinate(i, j));
      }
      Index box = leaf;
      for (const Index start : level_starts_) {
        double* bounds = &boxes_[((start + box / kFanOut) * d_ + j) * 2 * kFanOut + box % kFanOut];
        bounds[0] = std::min(bounds[0], low);
        bounds[kFanOut] = std::max(bounds[kFanOut], high);
        box /= kFanOut;
      }
    }
  }
}

std::vector<std::int32_t> BoxTree::coherent_order(const double* queries, Index n) const {
  // Regions of about eight queries each: finer ones cost more than they save.
  const Index region = static_cast<Index>(
      std::bit_ceil(static_cast<std::uint64_t>(ceil_div(8 * n_leaves_, std::max<Index>(n, 1)))));
  std::vector<Index> regions(n);
  // All queries descend one level at a time, so that their steps overlap.
  const auto top = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(n_leaves_)));
  for (Index half = top / 2; half >= region; half /= 2) {
    for (Index i = 0; i < n; ++i) {
      if (regions[i] + half >= n_leaves_) continue;
      const Cut& cut = cuts_[regions[i] + half];
      regions[i] += half * static_cast<Index>(queries[i * d_ + cut.coordinate] >= cut.value);
    }
  }
  const int shift = std::countr_zero(static_cast<std::uint64_t>(region));
  std::vector<std::int32_t> next((n_leaves_ >> shift) + 2);
  for (const Index leaf : regions) ++next[(leaf >> shift) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<std::int32_t> order(n);
  for (std::int32_t i = 0; i < n; ++i) order[next[regions[i] >> shift]++] = i;
  return order;
}

}  // namespace rpensemble::detail
