#pragma once

#include <vector>

#include "ensemble/bases/base.hpp"
#include "neighbors/leave_out.hpp"

namespace rpensemble::detail {

/// Whether a vote is just the majority of two classes, so that only its winner matters.
bool by_majority(const SortedRows& sample, const BaseSpec& spec, std::span<const Index> ks);

/// Nearest-neighbour votes among projected rows in lanes: by brute force in all lanes at once, or
/// for many rows by a tree for each lane.
class LaneNeighbors {
 public:
  /// Whether trees repay their building.
  static bool wants_trees(Index n_rows, const BaseSpec& spec, Index n_queries);

  LaneNeighbors(const Projected& rows, const SortedRows& sample, const BaseSpec& spec,
                Index n_queries, BaseScratch& scratch);

  /// How many queries to pass to `vote` at a time.
  Index chunk() const;

  /// votes[k][query][class] in lanes, times the costs, valid until the next call. With
  /// leave-one-out, the queries are the rows from first_row on. By majority, the winner may get 1.
  float* vote(const float* queries, Index n, Index first_row);

 private:
  struct Tree {
    NeighborIndex index;
    LeaveOut leave_out;
  };

  void vote_by_tree(Index lane, const float* queries, Index n, Index first_row, float* votes);

  const float* z_;
  const SortedRows& sample_;
  Index d_;
  BaseScratch& scratch_;
  /// No more than there are rows to vote.
  std::vector<Index> ks_;
  bool by_majority_ = false;
  std::vector<Tree> trees_;
  Searcher searcher_;
};

}  // namespace rpensemble::detail
