#include "learners/problem.hpp"

#include <algorithm>
#include <cmath>

namespace rpensemble::detail {
namespace {

std::vector<Index> count_classes(const Rows& rows, const Labels& labels) {
  std::vector<Index> counts(labels.n_classes());
  for (const Index row : rows) ++counts[labels.y[row]];
  return counts;
}

/// Gives back to the training rows every group that holds a class that they lack.
void keep_every_class(Split& split, const Labels& labels) {
  const std::vector<Index> counts = count_classes(split.train, labels);
  if (std::ranges::min(counts) > 0) return;
  std::vector<bool> returned(labels.n_rows());
  for (Index row = 0; row < labels.n_rows(); ++row) {
    if (counts[labels.y[row]] == 0) returned[labels.group_of(row)] = true;
  }
  const auto is_returned = [&](Index row) { return returned[labels.group_of(row)]; };
  std::erase_if(split.test, is_returned);
  std::erase_if(split.train, is_returned);
  for (std::int32_t row = 0; row < labels.n_rows(); ++row) {
    if (is_returned(row)) split.train.push_back(row);
  }
}

/// A class is rarest in the splits that test it, and a learner then leans against it. So each class
/// is cut down, in every split, to the least share that it has in any.
void even_out_shares(std::vector<Split>& splits, const Labels& labels, Key seed) {
  std::vector<double> least(labels.n_classes(), 1);
  for (const Split& split : splits) {
    const std::vector<Index> counts = count_classes(split.train, labels);
    for (Index k = 0; k < labels.n_classes(); ++k) {
      least[k] = std::min(least[k],
                          static_cast<double>(counts[k]) / static_cast<double>(split.train.size()));
    }
  }
  for (Index number = 0; number < std::ssize(splits); ++number) {
    Rows& rows = splits[number].train;
    std::vector<Index> wanted;
    wanted.reserve(least.size());
    for (const double share : least) {
      wanted.push_back(std::max<Index>(std::llround(share * static_cast<double>(rows.size())), 1));
    }
    std::ranges::sort(rows);
    Random(derive(seed, Stream::trimming, number)).shuffle(rows);
    std::erase_if(rows, [&](Index row) { return wanted[labels.y[row]]-- <= 0; });
    std::ranges::sort(rows);
  }
}

}  // namespace

Problem::Problem(Labels all, std::vector<double> class_costs)
    : labels(std::move(all)),
      costs(std::move(class_costs)),
      splits({{numbers_below(n_rows()), {}}}),
      first_repeated(1) {}

Problem::Problem(Labels all, std::vector<double> class_costs, std::vector<Split> folds,
                 Index repeats, Key seed)
    : Problem(std::move(all), std::move(class_costs)) {
  for (Split& split : folds) {
    keep_every_class(split, labels);
    std::ranges::sort(split.test);
  }
  const auto tests_nothing = [](const Split& split) { return split.test.empty(); };
  if (std::ranges::all_of(folds, tests_nothing)) return;
  const auto first_part = std::span(folds).first(folds.size() / repeats);
  first_repeated = std::ssize(first_part) - std::ranges::count_if(first_part, tests_nothing);
  std::erase_if(folds, tests_nothing);
  splits = std::move(folds);
  even_out_shares(splits, labels, seed);
}

HeldOut::HeldOut(const Problem& problem)
    : n_classes_(problem.n_classes()),
      first_repeated_(problem.first_repeated),
      has_repeats_(problem.first_repeated < problem.n_splits()),
      totals_(2 * problem.n_rows() * n_classes_),
      weights_(2 * problem.n_rows()) {}

void HeldOut::add(Index split, int half, Index row, const double* totals, double weight) {
  if (has_repeats_) half = split < first_repeated_ ? 0 : 1;
  weights_[2 * row + half] += weight;
  for (Index k = 0; k < n_classes_; ++k) totals_[(2 * row + half) * n_classes_ + k] += totals[k];
}

void HeldOut::add(const HeldOut& other) {
  std::ranges::transform(totals_, other.totals_, totals_.begin(), std::plus());
  std::ranges::transform(weights_, other.weights_, weights_.begin(), std::plus());
}

void HeldOut::mean(Index row, double* scores) const {
  const double* own = &totals_[2 * row * n_classes_];
  const double weight = weights_[2 * row] + weights_[2 * row + 1];
  for (Index k = 0; k < n_classes_; ++k) scores[k] = (own[k] + own[n_classes_ + k]) / weight;
}

void HeldOut::half_mean(Index row, int half, double* scores) const {
  if (!(weights_[2 * row] > 0 && weights_[2 * row + 1] > 0)) return mean(row, scores);
  for (Index k = 0; k < n_classes_; ++k) {
    scores[k] = totals_[(2 * row + half) * n_classes_ + k] / weights_[2 * row + half];
  }
}

}  // namespace rpensemble::detail
