// Partitions of a study's rows that keep its groups whole and its levels in proportion.
#include <algorithm>
#include <tuple>

#include "study/study.hpp"

namespace rpensemble::detail {
namespace {

constexpr Index kMostSplits = 10'000;
/// Each fold lists all rows.
constexpr Index kMostFoldRows = 500'000'000;

/// Shuffled rows in runs, each a group or a single row, the longest first.
struct Runs {
  Runs(Rows unshuffled, const Study& study, Key key) : rows(std::move(unshuffled)) {
    Random(key).shuffle(rows);
    if (const Rows& groups = study.groups(); !groups.empty()) {
      std::vector<Index> sizes(study.n_rows());
      for (const auto row : rows) ++sizes[groups[row]];
      std::ranges::sort(rows, {}, [&](auto row) {
        return std::tuple(-sizes[groups[row]], derive(key, groups[row]), row);
      });
    }
    for (Index i = 0; i < std::ssize(rows); ++i) {
      if (i == 0 || study.group_of(rows[i]) != study.group_of(rows[i - 1])) starts.push_back(i);
    }
    starts.push_back(std::ssize(rows));
  }

  Index size() const { return std::ssize(starts) - 1; }

  Rows rows;
  std::vector<Index> starts;
};

/// The bin of each row (-1 if it is in no run): each run goes where its levels are most lacking.
Rows assign_bins(const Runs& runs, const std::vector<double>& shares, const Levels& levels) {
  const Index n_bins = std::ssize(shares);
  Rows bins(levels.of_row.size(), -1);
  std::vector<double> held(levels.count() * n_bins);
  std::vector<double> totals(n_bins);
  for (Index run = 0; run < runs.size(); ++run) {
    const std::span rows(&runs.rows[runs.starts[run]], runs.starts[run + 1] - runs.starts[run]);
    const auto fullness = [&](Index bin) {
      double sum = 0;
      for (const auto row : rows) {
        const int level = levels.of_row[row];
        sum += (held[level * n_bins + bin] + 0.5) / static_cast<double>(levels.sizes[level]);
      }
      return std::pair(sum / shares[bin], totals[bin] / shares[bin]);
    };
    std::int32_t best = 0;
    auto least = fullness(0);
    for (std::int32_t bin = 1; bin < n_bins; ++bin) {
      if (const auto full = fullness(bin); full < least)
        std::tie(best, least) = std::pair(bin, full);
    }
    // The last runs go to bins that would otherwise stay empty.
    const Index left = runs.size() - run;
    if (left < n_bins && std::ranges::count(totals, 0.0) >= left) {
      best = static_cast<std::int32_t>(std::ranges::find(totals, 0.0) - totals.begin());
    }
    for (const auto row : rows) {
      bins[row] = best;
      ++held[levels.of_row[row] * n_bins + best];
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

/// Gives back to the training rows every group that holds a level that they lack.
void keep_every_level(Split& split, const Study& study) {
  const std::vector<Index> sizes = study.levels().of_rows(split.train).sizes;
  if (std::ranges::min(sizes) > 0) return;
  std::vector<bool> returned(study.n_rows());
  for (Index row = 0; row < study.n_rows(); ++row) {
    if (sizes[study.levels().of_row[row]] == 0) returned[study.group_of(row)] = true;
  }
  const auto is_returned = [&](Index row) { return returned[study.group_of(row)]; };
  std::erase_if(split.test, is_returned);
  std::erase_if(split.train, is_returned);
  append(split.train, numbers_where(study.n_rows(), is_returned));
}

/// A level is rarest in the splits that test it, and a learner then leans against it. So each is
/// cut down, in every split, to the least share that it has in any.
void even_out_shares(std::vector<Split>& splits, const Levels& levels, Key seed) {
  Eigen::ArrayXd least = Eigen::ArrayXd::Ones(levels.count());
  for (const Split& split : splits) {
    const Eigen::ArrayXd sizes = as_array(levels.of_rows(split.train).sizes).cast<double>();
    least = least.min(sizes / sizes.sum());
  }
  for (Index number = 0; number < std::ssize(splits); ++number) {
    Rows& rows = splits[number].train;
    Eigen::ArrayXd wanted = (least * static_cast<double>(rows.size())).round().max(1.0);
    std::ranges::sort(rows);
    Random(derive(seed, Stream::trimming, number)).shuffle(rows);
    std::erase_if(rows, [&](Index row) { return wanted[levels.of_row[row]]-- <= 0; });
    std::ranges::sort(rows);
  }
}

}  // namespace

Split Study::checked(Split given, Index number) const {
  require(!given.train.empty() && !given.test.empty() && all_below(given.train, n_given()) &&
              all_below(given.test, n_given()),
          "Split ", number, " of cv has an empty side or a row outside 0 to ", n_given() - 1,
          ". Use a splitter that suits these rows.");
  std::vector<bool> seen(n_given());
  std::vector<bool> row_tested(n_rows());
  std::vector<bool> group_tested(n_rows());
  Split split;
  for (const Rows* side : {&given.test, &given.train}) {
    for (const auto source : *side) {
      require(!seen[source], "Split ", number, " of cv has row ", source, " twice. A row that ",
              "vouches for itself hides errors: use disjoint train and test rows.");
      seen[source] = true;
      const auto row = static_cast<std::int32_t>(place_of(source));
      if (given_row(row) != source) continue;
      // The caller cannot know that a copy has joined two groups.
      const bool is_as_given = regrouped_.empty() || !regrouped_[row];
      if (side == &given.test) {
        split.test.push_back(row);
        row_tested[original_of(row)] = true;
        if (is_as_given) group_tested[group_of(row)] = true;
        continue;
      }
      require(!is_as_given || !group_tested[group_of(row)], "Split ", number,
              " of cv has the group of row ", source, " on both sides. Use a splitter that keeps ",
              "groups whole, such as StratifiedGroupKFold, or a number of folds.");
      if (!row_tested[original_of(row)]) split.train.push_back(row);
    }
  }
  // Where copies are set aside, cross_fitting_splits mends such a split.
  require(!split.train.empty() || !kept_.empty(),
          "A split of cv trains only on copies of the rows ",
          "that it tests. Use a number of folds, which keeps the copies of a row together.");
  return split;
}

std::vector<Split> Study::folds(const CrossValidation& cv, Key seed) const {
  std::vector<Split> splits;
  if (!cv.splits.empty()) {
    require_range("The number of splits of cv", std::ssize(cv.splits), 1, kMostSplits);
    for (const Split& given : cv.splits) splits.push_back(checked(given, std::ssize(splits)));
    return splits;
  }
  require_range("cv", cv.n_folds, 2, kMostSplits);
  const Rows rows = numbers_below(n_rows());
  const Runs runs(rows, *this, derive(seed, Stream::folds));
  const Index n_folds = std::min(cv.n_folds, runs.size());
  require(n_folds * n_rows() <= kMostFoldRows, "cv is ", n_folds, " for ", n_rows(),
          " rows, but folds x rows may be at most ", kMostFoldRows, ". Use fewer folds.");
  const Rows bins = assign_bins(runs, std::vector(n_folds, 1.0), levels());
  return collect(numbers_below(n_folds), [&](Index fold) { return hold_out(rows, bins, fold); });
}

std::vector<Split> Study::cross_fitting_splits(const CrossValidation& cv, Index n_repeats,
                                               Key seed) const {
  std::vector<Split> splits = folds(cv, seed);
  std::vector<bool> tested(n_given(), cv.splits.empty());
  for (const Split& split : cv.splits) {
    for (const auto row : split.test) tested[row] = true;
  }
  const auto n_missed = std::ranges::count(tested, false);
  require(n_missed == 0, "The splits of cv never test ", n_missed, " of the ", n_given(),
          " rows, but each row needs held-out votes. Use folds, such as StratifiedKFold, or a ",
          "number of folds.");
  // Many folds already train on nearly all rows, and leave little to chance.
  if (!cv.splits.empty() || splits.size() > 5) n_repeats = 1;
  for (Index repeat = 1; repeat < n_repeats; ++repeat)
    std::ranges::move(folds(cv, derive(seed, Stream::folds, repeat)), std::back_inserter(splits));
  for (Split& split : splits) {
    keep_every_level(split, *this);
    std::ranges::sort(split.test);
  }
  std::erase_if(splits, [](const Split& split) { return split.test.empty(); });
  even_out_shares(splits, levels(), seed);
  return splits;
}

Split Study::split(const Rows& rows, double test_share, Key key) const {
  const Runs runs(rows, *this, key);
  if (runs.size() < 2) return {rows, rows};
  return hold_out(rows, assign_bins(runs, {1 - test_share, test_share}, levels()), 1);
}

Rows Study::half(Key key) const {
  // Fewer can be halved in only a few dozen ways.
  constexpr Index kFewestGroups = 8;
  if (!groups_.empty() && n_groups() < kFewestGroups) return Study(outcome_).half(key);
  return split(numbers_below(n_rows()), 0.5, key).train;
}

Rows Study::sample(const Rows& rows, Index most, Key key) const {
  if (std::ssize(rows) <= most) return rows;
  std::vector<Index> wanted = levels().of_rows(rows).sizes;
  for (Index& count : wanted) count = ceil_div(count * most, std::ssize(rows));
  Rows kept = rows;
  Random(key).shuffle(kept);
  std::erase_if(kept, [&](Index row) { return wanted[levels().of_row[row]]-- <= 0; });
  std::ranges::sort(kept);
  return kept;
}

Index fewest_training_rows(const std::vector<Split>& splits) {
  const auto size = [](const Split& split) { return std::ssize(split.train); };
  return size(*std::ranges::min_element(splits, {}, size));
}

}  // namespace rpensemble::detail
