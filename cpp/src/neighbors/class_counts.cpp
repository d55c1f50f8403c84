#include "neighbors/class_counts.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace rpensemble::detail {

RankWeights::RankWeights(const std::vector<double>& weights) {
  std::partial_sum(weights.begin(), weights.end(), std::back_inserter(totals_));
}

ClassCounts::ClassCounts(const DistinctPoints& points, std::span<const int> y, Index n_classes)
    : n_classes_(n_classes), starts_(1), point_of_(y.size()), count_of_(y.size()) {
  std::vector<std::int32_t> latest_count(n_classes, -1);
  for (std::int32_t point = 0; point < points.size(); ++point) {
    for (const auto row : points.rows_at(point)) {
      std::int32_t& entry = latest_count[y[row]];
      if (entry < starts_.back()) {
        entry = static_cast<std::int32_t>(counts_.size());
        counts_.push_back({y[row], 0});
      }
      ++counts_[entry].size;
      point_of_[row] = point;
      count_of_[row] = entry;
    }
    classes_.push_back(std::ssize(counts_) == starts_.back() + 1 ? counts_.back().label : -1);
    starts_.push_back(static_cast<std::int32_t>(counts_.size()));
  }
  if (std::ssize(counts_) == points.size()) starts_ = {};
}

std::span<const ClassCounts::ClassCount> ClassCounts::counts_at(Index point) const {
  if (starts_.empty()) return {&counts_[point], 1};
  return std::span(counts_).subspan(starts_[point], starts_[point + 1] - starts_[point]);
}

void ClassCounts::set_voting(std::span<const std::int32_t> rows, bool voting) {
  penalties_.resize(round_up(std::ssize(counts_), kernels::kLeafSize));
  for (const auto row : rows) {
    counts_[count_of_[row]].size += voting ? 1 : -1;
    const bool deserted = std::ranges::all_of(
        counts_at(point_of_[row]), [](const ClassCount& entry) { return entry.size == 0; });
    penalties_[point_of_[row]] = deserted ? std::numeric_limits<double>::infinity() : 0;
  }
}

/// Calls visit(points, first rank, end rank) for each run of tied points until it returns false.
template <class Visit>
void ClassCounts::for_each_tie(const Nearest& nearest, const Visit& visit) const {
  const Index n = std::ssize(nearest.points);
  for (Index first = 0, rank = 0; first < n;) {
    const double reach = nearest.squared_distances[first] * kernels::kTieFactor;
    const Index first_rank = rank;
    Index end = first;
    do {
      for (const ClassCount& entry : counts_at(nearest.points[end])) rank += entry.size;
      ++end;
    } while (end < n && nearest.squared_distances[end] <= reach);
    if (!visit(nearest.points.subspan(first, end - first), first_rank, rank)) return;
    first = end;
  }
}

void ClassCounts::add(std::span<const Index> points, double weight_per_row, double* votes) const {
  for (const Index point : points) {
    for (const ClassCount& entry : counts_at(point))
      votes[entry.label] += entry.size * weight_per_row;
  }
}

void ClassCounts::count(const Nearest& nearest, std::span<const Index> ks, double* votes) const {
  // The last row of votes holds the running count until its own k is reached.
  const Index last = std::ssize(ks) - 1;
  double* running = votes + last * n_classes_;
  std::fill_n(running, n_classes_, 0.0);
  const auto copy_running = [&](Index i) {
    for (Index k = 0; k < n_classes_; ++k) votes[i * n_classes_ + k] = running[k];
  };
  Index next = 0;
  for_each_tie(nearest, [&](std::span<const Index> points, Index first_rank, Index end_rank) {
    for (; next <= last && ks[next] <= end_rank; ++next) {
      copy_running(next);
      add(points, ratio(ks[next] - first_rank, end_rank - first_rank), votes + next * n_classes_);
    }
    if (next <= last) add(points, 1, running);
    return next <= last;
  });
  // Fewer rows vote than were asked for.
  for (; next < last; ++next) copy_running(next);
}

void ClassCounts::weigh(const Nearest& nearest, const RankWeights& weights, double* votes) const {
  std::fill_n(votes, n_classes_, 0.0);
  for_each_tie(nearest, [&](std::span<const Index> points, Index first_rank, Index end_rank) {
    const double weight = weights.between(first_rank, end_rank);
    const Index n_tied = end_rank - first_rank;
    add(points, n_tied == 1 ? weight : weight / static_cast<double>(n_tied), votes);
    return end_rank < weights.size();
  });
}

bool ClassCounts::break_tie(const Nearest& nearest, Index k, std::span<double> proba) const {
  constexpr double kHair = 1e-13;
  const double lead = std::ranges::max(proba);
  if (std::ranges::count(proba, lead) == 1) return true;
  thread_local std::vector<double> votes;
  votes.resize(n_classes_);
  for (Index label = 0; label < n_classes_; ++label)
    votes[label] = proba[label] == lead ? 0 : -1e18;
  bool settled = false;
  for_each_tie(nearest, [&](std::span<const Index> points, Index /*first_rank*/, Index end_rank) {
    if (end_rank > k) add(points, 1, votes.data());
    settled = std::ranges::count(votes, std::ranges::max(votes)) == 1;
    return !settled;
  });
  if (!settled) return false;
  for (double& share : proba) share *= 1 - kHair;
  *(proba.begin() + (std::ranges::max_element(votes) - votes.begin())) += kHair;
  return true;
}

}  // namespace rpensemble::detail
