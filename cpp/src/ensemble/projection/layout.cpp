#include "ensemble/projection/layout.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace rpensemble::detail {

ClassTable::ClassTable(const std::vector<Index>& counts, const std::vector<Index>& prior_counts,
                       const std::vector<double>& costs)
    : starts_(1), costs_(costs.begin(), costs.end()) {
  // Low enough to rule a class out, yet small enough to leave the others' differences intact.
  constexpr float kAbsentClass = -1e4F;
  std::partial_sum(counts.begin(), counts.end(), std::back_inserter(starts_));
  const Index total = sum_of(prior_counts);
  for (Index k = 0; k < std::ssize(counts); ++k) {
    const double prior = ratio(prior_counts[k], total);
    log_priors_.push_back(counts[k] > 0 ? static_cast<float>(std::log(prior * costs[k]))
                                        : kAbsentClass);
  }
}

kernels::SortedRows ClassTable::sorted_rows() const {
  return {.n_classes = std::ssize(costs_),
          .fit_starts = starts_.data(),
          .test_starts = starts_.data(),
          .costs = costs_.data(),
          .log_priors = log_priors_.data()};
}

Layout::Layout(const Split& split, const Study& study, const std::vector<double>& costs,
               Priors priors)
    : order_(study.n_rows()), positions_(study.n_rows(), -1) {
  const Index n = study.n_rows();
  const Levels& classes = study.levels();
  enum class Part : std::uint8_t { rest, train, test };
  std::vector<Part> parts(n, Part::rest);
  for (const auto row : split.test) parts[row] = Part::test;
  for (const auto row : split.train) parts[row] = Part::train;

  // Within a class the rows keep their order, which keeps the span's coordinates triangular.
  Index n_placed = 0;
  const auto place = [&](Part part) {
    std::vector<Index> counts(classes.count());
    for (Index row = 0; row < n; ++row) counts[classes.of_row[row]] += parts[row] == part ? 1 : 0;
    std::vector<Index> next(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), next.begin(), n_placed);
    for (std::int32_t row = 0; row < n; ++row) {
      if (parts[row] != part) continue;
      positions_[row] = static_cast<std::int32_t>(next[classes.of_row[row]]++);
      order_[positions_[row]] = row;
    }
    n_placed = next.back();
    return counts;
  };
  const std::vector<Index> counts = place(Part::train);
  classes_ = ClassTable(counts, priors == Priors::of_split ? counts : classes.sizes, costs);
  test_starts_.push_back(n_placed);
  for (const Index count : place(Part::test)) test_starts_.push_back(test_starts_.back() + count);
  place(Part::rest);
  if (study.groups().empty()) return;
  for (const Index row : order_) groups_.push_back(study.groups()[row]);
  merge_groups(kMostRows);
}

void Layout::merge_groups(Index most) {
  if (groups_.empty()) return;
  // Numbered in order of their first rows, which are sorted by class, so each set gets every class.
  std::vector<Index> numbers(groups_.size(), -1);
  Index count = 0;
  for (auto& group : groups_) {
    if (numbers[group] < 0) numbers[group] = count++;
    group = static_cast<std::int32_t>(numbers[group] % most);
  }
  by_group_ = numbers_below(n_train());
  std::ranges::stable_sort(by_group_, {}, [this](Index position) { return groups_[position]; });
}

kernels::SortedRows Layout::on_training_rows(bool leave_one_out) const {
  kernels::SortedRows sample = classes_.sorted_rows();
  sample.leave_one_out = leave_one_out;
  sample.groups = groups_.empty() ? nullptr : groups_.data();
  sample.by_group = by_group_.data();
  return sample;
}

kernels::SortedRows Layout::on_test_rows() const {
  kernels::SortedRows sample = classes_.sorted_rows();
  sample.test_starts = test_starts_.data();
  return sample;
}

}  // namespace rpensemble::detail
