#include "data/folds.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "support/buffer.hpp"
#include "support/check.hpp"

namespace rpensemble::detail {
namespace {

constexpr Index kMostSplits = 10'000;
/// Each fold lists all rows.
constexpr Index kMostFoldRows = 500'000'000;

/// Shuffled rows in runs, each a group or a single row, the longest first.
struct Units {
  Rows rows;
  std::vector<Index> starts;

  [[nodiscard]] Index size() const { return std::ssize(starts) - 1; }
};

Units shuffled_units(const Rows& rows, const Labels& labels, Key key) {
  Units units = {rows, {}};
  Random(key).shuffle(units.rows);
  const auto& groups = labels.groups;
  if (!groups.empty()) {
    std::vector<Index> sizes(labels.n_rows());
    for (const auto row : rows) ++sizes[groups[row]];
    std::ranges::sort(units.rows, {}, [&](auto row) {
      return std::tuple(-sizes[groups[row]], derive(key, groups[row]), row);
    });
  }
  for (Index i = 0; i < std::ssize(rows); ++i) {
    if (i == 0 || groups.empty() || groups[units.rows[i]] != groups[units.rows[i - 1]]) {
      units.starts.push_back(i);
    }
  }
  units.starts.push_back(std::ssize(rows));
  return units;
}

/// The bin of each row (-1 if it is in no unit): each unit goes where its classes are most lacking.
Rows assign_bins(const Units& units, const std::vector<double>& shares, const Labels& labels) {
  const Index n_bins = std::ssize(shares);
  Rows bins(labels.n_rows(), -1);
  std::vector<double> held(labels.n_classes() * n_bins);
  std::vector<double> totals(n_bins);
  for (Index unit = 0; unit < units.size(); ++unit) {
    const auto rows = std::span(units.rows)
                          .subspan(units.starts[unit], units.starts[unit + 1] - units.starts[unit]);
    const auto fullness = [&](Index bin) {
      double sum = 0;
      for (const auto row : rows) {
        const int label = labels.y[row];
        sum += (held[label * n_bins + bin] + 0.5) / static_cast<double>(labels.counts[label]);
      }
      return std::pair(sum / shares[bin], totals[bin] / shares[bin]);
    };
    std::int32_t best = 0;
    auto least = fullness(0);
    for (std::int32_t bin = 1; bin < n_bins; ++bin) {
      if (const auto own = fullness(bin); own < least) std::tie(best, least) = std::pair(bin, own);
    }
    // The last units go to bins that would otherwise stay empty.
    const Index left = units.size() - unit;
    if (left < n_bins && std::ranges::count(totals, 0.0) >= left) {
      best = static_cast<std::int32_t>(std::ranges::find(totals, 0.0) - totals.begin());
    }
    for (const auto row : rows) {
      bins[row] = best;
      ++held[labels.y[row] * n_bins + best];
      ++totals[best];
    }
  }
  return bins;
}

Split hold_out(const Rows& rows, const Rows& bins, Index bin) {
  Split split;
  for (const auto row : rows) (bins[row] == bin ? split.test : split.train).push_back(row);
  return split;
}

void check_split(const Split& split, Index number, const Labels& labels) {
  const Index n = labels.n_rows();
  require(!split.train.empty() && !split.test.empty() && all_below(split.train, n) &&
              all_below(split.test, n),
          "Split ", number, " of cv has an empty side or a row outside 0 to ", n - 1,
          ". Use a splitter that suits these rows.");
  std::vector<bool> row_seen(n);
  std::vector<bool> group_trained(n);
  for (const Rows* side : {&split.train, &split.test}) {
    for (const auto row : *side) {
      require(!row_seen[row], "Split ", number, " of cv has row ", row, " twice. A row that ",
              "vouches for itself hides errors: use disjoint train and test rows.");
      row_seen[row] = true;
      if (labels.groups.empty()) continue;
      if (side == &split.train) group_trained[labels.groups[row]] = true;
      require(side == &split.train || !group_trained[labels.groups[row]], "Split ", number,
              " of cv has the group of row ", row, " on both sides. Use a splitter that keeps ",
              "groups whole, such as StratifiedGroupKFold, or a number of folds.");
    }
  }
}

}  // namespace

std::vector<Split> make_splits(const CrossValidation& cv, const Labels& labels, Key seed) {
  if (!cv.splits.empty()) {
    require_range("The number of splits of cv", std::ssize(cv.splits), 1, kMostSplits);
    for (Index i = 0; i < std::ssize(cv.splits); ++i) check_split(cv.splits[i], i, labels);
    return cv.splits;
  }
  require_range("cv", cv.n_folds, 2, kMostSplits);
  const Rows rows = numbers_below(labels.n_rows());
  const Units units = shuffled_units(rows, labels, derive(seed, Stream::folds));
  const Index n_folds = std::min(cv.n_folds, units.size());
  require(n_folds * labels.n_rows() <= kMostFoldRows, "cv is ", n_folds, " for ", labels.n_rows(),
          " rows, but folds x rows may be at most ", kMostFoldRows, ". Use fewer folds.");
  const Rows bins = assign_bins(units, std::vector(n_folds, 1.0), labels);
  std::vector<Split> splits(n_folds);
  for (Index fold = 0; fold < n_folds; ++fold) splits[fold] = hold_out(rows, bins, fold);
  return splits;
}

Index fewest_training_rows(const std::vector<Split>& splits) {
  return std::ssize(std::ranges::min_element(splits, {}, [](const Split& split) {
                      return split.train.size();
                    })->train);
}

Split split_rows(const Rows& rows, double test_share, const Labels& labels, Key key) {
  const Units units = shuffled_units(rows, labels, key);
  if (units.size() < 2) return {rows, rows};
  return hold_out(rows, assign_bins(units, {1 - test_share, test_share}, labels), 1);
}

Rows subsample(const Rows& rows, Index most, const Labels& labels, Key key) {
  if (std::ssize(rows) <= most) return rows;
  std::vector<Index> wanted(labels.n_classes());
  for (const auto row : rows) ++wanted[labels.y[row]];
  for (Index& count : wanted) count = ceil_div(count * most, std::ssize(rows));
  Rows shuffled = rows;
  Random(key).shuffle(shuffled);
  Rows kept;
  for (const auto row : shuffled) {
    if (wanted[labels.y[row]]-- > 0) kept.push_back(row);
  }
  std::ranges::sort(kept);
  return kept;
}

}  // namespace rpensemble::detail
