#pragma once

#include <algorithm>
#include <numeric>
#include <span>

#include "neighbors/class_counts.hpp"

namespace rpensemble::detail {

/// Votes on training rows without the row itself, or without its whole group.
class LeaveOut {
 public:
  /// `groups` is by row, or empty.
  LeaveOut(ClassCounts class_counts, std::span<const std::int32_t> groups)
      : class_counts_(std::move(class_counts)), groups_(groups), by_group_(groups.size()) {
    std::iota(by_group_.begin(), by_group_.end(), 0);
    sort_for_search(by_group_);
  }

  const ClassCounts& class_counts() const { return class_counts_; }

  /// By group, so that each is left out only once; or else by point, which is by place in space.
  void sort_for_search(Rows& rows) const {
    std::ranges::sort(rows, {}, [this](auto row) {
      return groups_.empty() ? class_counts_.point_of(row) : groups_[row];
    });
  }

  /// Visits a training row with its k nearest. Until the next call,
  /// class_counts() leaves out the same rows.
  void search(Searcher& searcher, const NeighborIndex& index, const std::int32_t& row, Index k,
              const Searcher::Visit& visit, Job& job) {
    if (absent_.empty() || groups_.empty() || groups_[absent_[0]] != groups_[row]) leave_out(row);
    searcher.search(
        index, index.queries({&row, 1}), 0, 1, class_counts_.voters(), [&](Index) { return k; },
        visit, job);
  }

 private:
  void leave_out(std::int32_t row) {
    class_counts_.set_voting(absent_, true);
    if (groups_.empty()) {
      absent_.assign(1, row);
    } else {
      const auto group = std::ranges::equal_range(by_group_, groups_[row], {},
                                                  [this](auto other) { return groups_[other]; });
      absent_.assign(group.begin(), group.end());
    }
    class_counts_.set_voting(absent_, false);
  }

  ClassCounts class_counts_;
  std::span<const std::int32_t> groups_;
  Rows by_group_;
  Rows absent_;
};

}  // namespace rpensemble::detail
