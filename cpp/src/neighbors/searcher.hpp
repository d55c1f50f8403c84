#pragma once

#include <functional>
#include <memory>
#include <span>

#include "neighbors/neighbor_index.hpp"

namespace rpensemble::detail {

/// At least the k nearest points and those tied with the last, nearest first.
struct Nearest {
  std::span<const double> squared_distances;
  std::span<const Index> points;
};

/// What a search needs to know of the rows that vote. Both are by point, and may be null.
struct Voters {
  /// As in kernels::Candidates.
  const double* penalties = nullptr;
  /// The class of all a point's rows, or -1. With them, the distances of long points are only
  /// estimated where no vote depends on their order.
  const std::int32_t* classes = nullptr;
};

/// The buffers of one thread's searches.
class Searcher {
 public:
  using Sizes = std::function<Index(Index query)>;
  using Visit = std::function<void(Index query, const Nearest&)>;

  /// Squared distances within this factor of the k-th are found too.
  explicit Searcher(double tie_factor = kernels::kTieFactor) : tie_factor_(tie_factor) {}

  /// Visits each of queries [begin, end), in any order, with the k_of(query) points that it needs.
  void search(const NeighborIndex& index, const Queries& queries, Index begin, Index end,
              const Voters& voters, const Sizes& k_of, const Visit& visit, Job& job);

 private:
  void search_short(const NeighborIndex& index, const double* queries, Index n,
                    const double* penalties, const Sizes& k_of, const Visit& visit);
  Nearest sorted(const kernels::Candidates& found);
  /// `estimates` are the query's own.
  Nearest settle(const NeighborIndex& index, const Queries& queries, Index query,
                 const double* estimates, double margin, const Voters& voters, Index k);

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
  Buffer<double> queries_;
  std::vector<std::pair<double, Index>> ranked_;
};

}  // namespace rpensemble::detail
