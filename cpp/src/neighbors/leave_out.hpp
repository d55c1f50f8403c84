#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "neighbors/electorate.hpp"

namespace rpensemble::detail {

/// Votes on training rows without the row itself, or without its whole group.
class LeaveOut {
 public:
  /// `groups` is by row, or empty.
  LeaveOut(Electorate electorate, std::span<const std::int32_t> groups)
      : electorate_(std::move(electorate)), groups_(groups), by_group_(groups.size()) {
    std::iota(by_group_.begin(), by_group_.end(), 0);
    sort_for_search(by_group_);
  }

  [[nodiscard]] const Electorate& electorate() const { return electorate_; }

  /// By group, so that each is left out only once; or else by site, which is by place in space.
  void sort_for_search(std::vector<std::int32_t>& rows) const {
    std::ranges::sort(rows, {}, [this](auto row) {
      return groups_.empty() ? electorate_.site_of(row) : groups_[row];
    });
  }

  /// As Electorate::count, for training row `row` at `point`.
  void count(Searcher& searcher, const NeighborIndex& index, const double* point, std::int32_t row,
             std::span<const Index> ks, double* votes) {
    if (absent_.empty() || groups_.empty() || groups_[absent_[0]] != groups_[row]) leave_out(row);
    searcher.search(
        index, point, 1, electorate_.penalties(), [&](Index) { return ks.back(); },
        [&](Index, const Nearest& nearest) { electorate_.count(nearest, ks, votes); });
  }

 private:
  void leave_out(std::int32_t row) {
    electorate_.set_voting(absent_, true);
    if (groups_.empty()) {
      absent_.assign(1, row);
    } else {
      const auto group = std::ranges::equal_range(by_group_, groups_[row], {},
                                                  [this](auto other) { return groups_[other]; });
      absent_.assign(group.begin(), group.end());
    }
    electorate_.set_voting(absent_, false);
  }

  Electorate electorate_;
  std::span<const std::int32_t> groups_;
  std::vector<std::int32_t> by_group_;
  std::vector<std::int32_t> absent_;
};

}  // namespace rpensemble::detail
