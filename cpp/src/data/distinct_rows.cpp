#include "data/distinct_rows.hpp"

#include <algorithm>
#include <map>

#include "data/copies.hpp"
#include "support/check.hpp"

namespace rpensemble::detail {
namespace {

void require_all_tested(const std::vector<Split>& splits, Index n_rows) {
  std::vector<bool> tested(n_rows);
  for (const Split& split : splits) {
    for (const auto row : split.test) tested[row] = true;
  }
  const auto n_missed = std::ranges::count(tested, false);
  require(
      n_missed == 0, "The splits of cv never test ", n_missed, " of the ", n_rows, " rows, but ",
      "each row needs held-out votes. Use folds, such as StratifiedKFold, or a number of folds.");
}

}  // namespace

DistinctRows::DistinctRows(const MatrixView& X, Labels all, Job& job)
    : X_(X), all_(std::move(all)) {
  const Rows originals = find_copied_rows(X, all_, job);
  if (originals.empty()) return;
  // A copy with another label stays, in the group of its original.
  std::map<std::pair<std::int32_t, int>, std::int32_t> known;
  for (std::int32_t row = 0; row < X.n_rows; ++row) {
    const auto [entry, is_new] = known.try_emplace({originals[row], all_.y[row]}, kept_.size());
    if (is_new) kept_.push_back(row);
    places_.push_back(entry->second);
  }
  copy_.emplace(X, kept_);
  labels_.emplace(with_copies_grouped(all_, originals), kept_);
}

std::vector<double> DistinctRows::costs(const ClassWeight& weight) const {
  ClassWeight repeated = {.costs = all_.costs(weight)};
  for (Index k = 0; k < all_.n_classes(); ++k) {
    repeated.costs[k] *=
        static_cast<double>(all_.counts[k]) / static_cast<double>(labels().counts[k]);
  }
  return all_.costs(repeated);
}

std::vector<Split> DistinctRows::splits(const CrossValidation& cv, Index& repeats, Key seed) const {
  if (cv.splits.empty()) {
    std::vector<Split> result = make_splits(cv, labels(), seed);
    // Many folds already train on nearly all rows, and leave little to chance.
    if (result.size() > 5) repeats = 1;
    for (Index repeat = 1; repeat < repeats; ++repeat) {
      std::ranges::move(make_splits(cv, labels(), derive(seed, Stream::folds, repeat)),
                        std::back_inserter(result));
    }
    return result;
  }
  repeats = 1;
  std::vector<Split> result = make_splits(cv, all_, seed);
  require_all_tested(result, all_.n_rows());
  if (!copy_) return result;
  for (Split& split : result) {
    for (Rows* side : {&split.train, &split.test}) {
      std::erase_if(*side, [&](Index row) { return kept_[places_[row]] != row; });
      for (auto& row : *side) row = places_[row];
    }
  }
  return result;
}

}  // namespace rpensemble::detail
