// Permutations of the outcome that keep a study's design.
#include <algorithm>
#include <cmath>
#include <map>

#include "study/study.hpp"

namespace rpensemble::detail {
namespace {

/// A multinomial coefficient.
double n_arrangements(const std::vector<Index>& kinds) {
  std::map<Index, double> seen;
  double count = 1;
  for (Index placed = 0; const Index kind : kinds) count *= ratio(++placed, ++seen[kind]);
  return count;
}

}  // namespace

Rows Study::linked_levels() const {
  Rows families = numbers_below(levels().count());
  std::vector<int> first_levels(n_groups(), -1);
  for (Index row = 0; row < n_rows(); ++row) {
    int& first = first_levels[group_of(row)];
    if (first < 0) first = levels().of_row[row];
    const auto [kept, joined] =
        std::ranges::minmax({families[first], families[levels().of_row[row]]});
    if (kept != joined) std::ranges::replace(families, joined, kept);
  }
  std::map<std::int32_t, std::int32_t> numbers;
  for (auto& family : families) family = numbers.try_emplace(family, numbers.size()).first->second;
  return families;
}

Units Study::units() const {
  std::vector<Rows> members(n_groups());
  for (std::int32_t row = 0; row < n_rows(); ++row) members[group_of(row)].push_back(row);
  const std::vector<int>& y = levels().of_row;
  Units units = {.of_row = Rows(n_rows()), .families = linked_levels()};
  for (Rows& rows : members) {
    std::ranges::stable_sort(rows, {}, [&](Index row) { return y[row]; });
    const bool joins = variances_.cell > 0 || y[rows.front()] == y[rows.back()];
    for (Index i = 0; i < std::ssize(rows); ++i) {
      if (i == 0 || !joins || y[rows[i]] != y[rows[i - 1]]) {
        units.first_rows.push_back(rows[i]);
        units.n_rows.push_back(0);
      }
      units.of_row[rows[i]] = static_cast<std::int32_t>(units.size() - 1);
      ++units.n_rows.back();
    }
    units.starts.push_back(units.size());
  }
  return units;
}

Rows Units::exchangeable_groups() const {
  const bool are_apart = std::ranges::max(families) > 0;
  return numbers_where(std::ssize(starts) - 1,
                       [&](Index group) { return are_apart || n_in(group) == 1; });
}

Study Study::permuted(Key key) const {
  const Units all = units();
  const Rows movers = all.exchangeable_groups();
  Random random(key);
  // A small group that takes a larger one's levels drops some, which may be the last of their kind.
  for (int tries = 0;; ++tries) {
    Rows donors = numbers_below(n_groups());
    Rows moved = movers;
    if (tries < 100) random.shuffle(moved);
    for (std::size_t i = 0; i < movers.size(); ++i) donors[movers[i]] = moved[i];
    Rows by_unit;
    for (Index group = 0; group < std::ssize(donors); ++group) {
      const auto first = all.first_rows.begin() + all.starts[donors[group]];
      Rows offered(first, first + all.n_in(donors[group]));
      random.shuffle(offered);
      for (Index i = 0; i < all.n_in(group); ++i) by_unit.push_back(offered[i % offered.size()]);
    }
    Study result = with_outcomes_of(collect(all.of_row, [&](Index unit) { return by_unit[unit]; }));
    if (std::ranges::min(result.levels().sizes) > 0) return result;
  }
}

double Study::n_permutations() const {
  const Units all = units();
  const auto level_of = [&](Index unit) -> Index { return levels().of_row[all.first_rows[unit]]; };
  double count = n_arrangements(collect(all.exchangeable_groups(), [&](Index group) {
    const Index level = level_of(all.starts[group]);
    return all.n_in(group) == 1 ? level : -1 - all.families[level];
  }));
  for (Index group = 0; group + 1 < std::ssize(all.starts); ++group) {
    count *= n_arrangements(collect(numbers_below(all.n_in(group)),
                                    [&](Index i) { return level_of(all.starts[group] + i); }));
  }
  return std::round(count);
}

}  // namespace rpensemble::detail
