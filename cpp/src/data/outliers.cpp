#include "data/outliers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

namespace rpensemble::detail {
namespace {

Index most_outliers(Index n) { return std::min(n / 4, n / 10 + 2); }

/// Equal cells of a sorted column.
struct Run {
  double value;
  Index count;
};

void list_runs(const Column& sorted, std::vector<Run>& runs) {
  runs.clear();
  const auto add = [&](double value, Index count) {
    if (runs.empty() || runs.back().value != value) runs.push_back({value, 0});
    runs.back().count += count;
  };
  Index zeros = sorted.n_zeros;
  for (const double value : sorted.values) {
    if (zeros > 0 && value >= 0) add(0, std::exchange(zeros, 0));
    add(value, 1);
  }
  if (zeros > 0) add(0, zeros);
}

/// The runs that are no outliers, from `low` to `high`.
class Inliers {
 public:
  Inliers(const std::vector<Run>& runs, double median)
      : runs_(runs), median_(median), high_(std::ssize(runs) - 1) {}

  /// Sets the furthest cells aside, as many as may be outliers. The lowest value and the highest
  /// count once however often they occur, since a code such as 9999 may fill many cells.
  void shrink(Index n) {
    const auto middle = std::ranges::lower_bound(runs_, median_, {}, &Run::value);
    const Index n_at_median = middle->value == median_ ? middle->count : 0;
    Index allowed = std::min(most_outliers(n), (n - n_at_median) / 2);
    for (Index removed = 0; high_ - low_ > 1;) {
      const bool is_low = distance(low_) > distance(high_);
      const Index run = is_low ? low_ : high_;
      allowed -= run == 0 || run + 1 == std::ssize(runs_) ? 1 : runs_[run].count;
      removed += runs_[run].count;
      const std::array rest = {runs_[is_low ? low_ + 1 : low_].value,
                               runs_[is_low ? high_ : high_ - 1].value};
      if (allowed < 0 || 2 * removed >= n || is_rounding_noise(rest, rest[0], rest[1])) return;
      is_low ? ++low_ : --high_;
    }
  }

  /// Takes them back, nearest first, until there is a gap. Cells at the median do not count
  /// towards the usual distance, or every value of a sparse column would be far.
  void grow() {
    const double unit = 1 / std::max(distance(low_), distance(high_));
    double squares = 0;
    double count = 0;
    const auto add = [&](Index run) {
      const double scaled = distance(run) * unit;
      squares += scaled * scaled * static_cast<double>(runs_[run].count);
      count += scaled > 0 ? static_cast<double>(runs_[run].count) : 0;
    };
    for (Index run = low_; run <= high_; ++run) add(run);
    while (low_ > 0 || high_ + 1 < std::ssize(runs_)) {
      const bool is_low =
          high_ + 1 == std::ssize(runs_) || (low_ > 0 && distance(low_ - 1) < distance(high_ + 1));
      const double next = distance(is_low ? low_ - 1 : high_ + 1) * unit;
      if (!(next * next * count <= kOutlierRatio * kOutlierRatio * squares)) return;
      add(is_low ? --low_ : ++high_);
    }
  }

  std::array<Tail, 2> tails() const {
    const Index last = std::ssize(runs_) - 1;
    std::array<Tail, 2> result = {{{runs_[low_].value, runs_[std::max<Index>(low_ - 1, 0)].value},
                                   {runs_[high_].value, runs_[std::min(high_ + 1, last)].value}}};
    result[0].furthest_outlier = runs_[0].value;
    result[1].furthest_outlier = runs_[last].value;
    for (Index run = 0; run < low_; ++run) result[0].n_outliers += runs_[run].count;
    for (Index run = last; run > high_; --run) result[1].n_outliers += runs_[run].count;
    return result;
  }

 private:
  /// Halved, so that it cannot overflow.
  double distance(Index run) const { return std::abs(runs_[run].value / 2 - median_ / 2); }

  const std::vector<Run>& runs_;
  double median_;
  Index low_ = 0;
  Index high_;
};

}  // namespace

bool is_rounding_noise(std::span<const double> values, double lowest, double highest) {
  const double largest = std::max(-lowest, highest);
  if (largest < std::numeric_limits<double>::min()) return true;
  const double range = highest / largest - lowest / largest;
  if (range <= 8 * std::numeric_limits<double>::epsilon()) return true;
  if (range > 8 * std::numeric_limits<float>::epsilon()) return false;
  // Whole numbers are counts or codes, which nothing has rounded.
  return largest < std::numeric_limits<float>::max() &&
         std::ranges::all_of(
             values, [](double x) { return static_cast<float>(x) == x; }) &&
         std::ranges::any_of(values, [](double x) { return std::floor(x) != x; });
}

bool may_have_outliers(Index n, double kurtosis, double furthest) {
  // By Cauchy and Schwarz, a share q of the cells holds at most sqrt(q kurtosis) of the variance.
  const double share = ratio(most_outliers(n), n);
  const double least_variance = 1 - std::sqrt(share * kurtosis) / (1 - share);
  // The median lies within one standard deviation of the mean.
  return least_variance * kOutlierRatio * kOutlierRatio < (furthest + 1) * (furthest + 1);
}

std::array<Tail, 2> find_tails(const Column& sorted) {
  thread_local std::vector<Run> runs;
  list_runs(sorted, runs);
  Inliers inliers(runs, quantile(sorted, 0.5));
  inliers.shrink(std::ssize(sorted.values) + sorted.n_zeros);
  inliers.grow();
  const std::array<Tail, 2> tails = inliers.tails();
  if (runs.size() > 10'000) runs = {};
  return tails;
}

Limit limit_of(const Tail& tail, double mean, double deviation, Index n_rows) {
  const auto distance = [&](double value) {
    return std::abs(value / 2 - mean / 2) / deviation * 2;
  };
  const double edge = distance(tail.edge);
  Limit limit = {std::max(kOutlierRatio, 2 * edge), edge};
  if (tail.n_outliers == 0) return limit;
  const double nearest = distance(tail.nearest_outlier);
  limit.fence = std::min(limit.fence, (edge + nearest) / 2);
  if (tail.n_outliers == 1) return limit;
  // Several outliers may be a rare class. They stay apart from the other cells, by about as much
  // as doubles the column's variance.
  const double apart = std::sqrt(ratio(n_rows, tail.n_outliers));
  limit.value = std::min(std::max(edge + 2, std::min(apart, kOutlierRatio)), nearest);
  // Enough of them may be several classes, at levels that must not merge.
  const double range = std::log(distance(tail.furthest_outlier) / nearest);
  if (tail.n_outliers >= 6 && range > 1 && std::isfinite(range))
    limit.rise = std::min(2 * range, kOutlierRatio);
  return limit;
}

}  // namespace rpensemble::detail
