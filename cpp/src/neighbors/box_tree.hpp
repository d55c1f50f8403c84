#pragma once

#include <vector>

#include "kernels/table.hpp"
#include "support/buffer.hpp"
#include "support/job.hpp"

namespace rpensemble::detail {

/// A k-d tree with full leaves and eight boxes to a node, laid out for kernels::Tree.
class BoxTree {
 public:
  BoxTree() = default;
  /// `points` is row-major. The tree numbers them anew: its point i is the caller's order[i].
  BoxTree(std::vector<double> points, Index d, std::vector<std::int32_t>& order, Job& job);

  kernels::Tree view() const {
    return {d_, leaves_.data(), boxes_.data(), level_starts_.data(), std::ssize(level_starts_)};
  }
  double coordinate(Index point, Index j) const {
    using kernels::kLeafSize;
    return leaves_[(point / kLeafSize * d_ + j) * kLeafSize + point % kLeafSize];
  }
  /// An order of the row-major queries in which neighbours in space follow each other, so that
  /// they find the same part of the tree in cache.
  std::vector<std::int32_t> coherent_order(const double* queries, Index n) const;

 private:
  struct Cut {
    Index coordinate = 0;
    double value = 0;
  };
  struct Builder;

  void bound_leaves(Index n);

  Index d_ = 0;
  Index n_leaves_ = 0;
  Buffer<double> leaves_;
  Buffer<double> boxes_;
  std::vector<Index> level_starts_;
  /// The cut that separates leaf i - 1 from leaf i.
  std::vector<Cut> cuts_;
};

}  // namespace rpensemble::detail
