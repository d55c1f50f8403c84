// Exact nearest-neighbour search, for the neighbour classifiers and for large kNN bases.
#pragma once

#include <span>
#include <vector>

#include "data/matrix.hpp"
#include "neighbors/box_tree.hpp"
#include "neighbors/distinct_points.hpp"
#include "neighbors/point_table.hpp"
#include "neighbors/wide_table.hpp"

namespace rpensemble::detail {

/// Chooses a tree or brute force from the size and dimension of the points.
class NeighborIndex {
 public:
  NeighborIndex() = default;
  /// `points` is row-major.
  NeighborIndex(std::vector<double> points, Index d, Job& job);

  Index dimension() const { return d_; }
  Index n_rows() const { return std::ssize(distinct_.rows); }
  const DistinctPoints& distinct() const { return distinct_; }
  /// The points that it was built from.
  std::vector<double> points() const;
  /// Some of them, by row. The index and the rows have to outlive the result.
  Queries queries(std::span<const std::int32_t> rows) const;
  /// How many of n queries to search for at a time.
  Index queries_per_task(Index n, Index k, const Job& job) const;
  /// A rough cost of one query.
  double nanoseconds(Index k) const;

 private:
  friend class Searcher;

  Index d_ = 0;
  enum class Kind : std::uint8_t { tree, table, wide };
  Kind kind_ = Kind::tree;
  DistinctPoints distinct_;
  Rows point_of_;
  BoxTree tree_;
  PointTable table_;
  WideTable wide_;
};

}  // namespace rpensemble::detail
