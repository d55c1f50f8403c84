// Exact nearest-neighbour search, for the neighbour classifiers and for large kNN bases.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "neighbors/box_tree.hpp"
#include "neighbors/distinct_points.hpp"
#include "neighbors/point_table.hpp"

namespace rpensemble::detail {

/// At least the k nearest points and those tied with the last, nearest first.
struct Nearest {
  std::span<const double> squared_distances;
  std::span<const Index> points;
};

/// Chooses a tree or brute force from the size and dimension of the points.
class NeighborIndex {
 public:
  NeighborIndex() = default;
  /// `points` is row-major.
  NeighborIndex(std::span<const double> points, Index d, Job& job);

  [[nodiscard]] Index dimension() const { return d_; }
  [[nodiscard]] Index n_rows() const { return std::ssize(distinct_.rows); }
  [[nodiscard]] const DistinctPoints& distinct() const { return distinct_; }
  /// The points that it was built from.
  [[nodiscard]] std::vector<double> points() const;
  /// A rough cost of one query.
  [[nodiscard]] double nanoseconds(Index k) const;

 private:
  friend class Searcher;

  Index d_ = 0;
  bool uses_tree_ = false;
  DistinctPoints distinct_;
  BoxTree tree_;
  PointTable table_;
};

/// The buffers of one thread's searches.
class Searcher {
 public:
  /// Squared distances within this factor of the k-th are found too.
  explicit Searcher(double tie_factor = kernels::kTieFactor) : tie_factor_(tie_factor) {}

  /// Calls visit(query, nearest) for each of n row-major queries, in any order.
  /// k_of(query) says how many points it needs. `penalties` is as in kernels::Candidates.
  void search(const NeighborIndex& index, const double* queries, Index n, const double* penalties,
              const std::function<Index(Index)>& k_of,
              const std::function<void(Index, const Nearest&)>& visit);

 private:
  Nearest sorted(const kernels::Candidates& found);

  double tie_factor_;
  // Room for every point, of which a query usually touches little: it is left uninitialised.
  Index capacity_ = 0;
  std::unique_ptr<double[]> found_distances_;
  std::unique_ptr<Index[]> found_points_;
  Buffer<double> distances_;
  Buffer<Index> points_;
  Buffer<std::int32_t> buckets_;
  Buffer<float> bounds_;
  Buffer<float> scratch_;
};

}  // namespace rpensemble::detail
