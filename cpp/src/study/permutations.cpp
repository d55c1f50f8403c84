// Permutations of the outcome that keep a study's design.
#include <algorithm>
#include <cmath>

#include "study/study.hpp"

namespace rpensemble::detail {

void Units::shuffle(std::span<std::int32_t> by_unit, Random& random) const {
  for (Index stratum = 0; stratum < n_strata(); ++stratum) {
    auto values = by_unit.subspan(starts[stratum], starts[stratum + 1] - starts[stratum]);
    random.shuffle(values);
  }
}

Units Study::units() const {
  std::vector<Rows> members(n_groups());
  for (std::int32_t row = 0; row < n_rows(); ++row) members[group_of(row)].push_back(row);
  Units units = {Rows(n_rows())};
  const auto add_unit = [&](std::span<const std::int32_t> rows) {
    for (const Index row : rows) units.of_row[row] = static_cast<std::int32_t>(units.size());
    units.first_rows.push_back(rows[0]);
    units.n_rows.push_back(static_cast<double>(rows.size()));
    units.strata.push_back(static_cast<std::int32_t>(units.n_strata()));
  };
  const auto is_mixed = [&y = levels().of_row](const Rows& rows) {
    return std::ranges::any_of(rows, [&](Index row) { return y[row] != y[rows[0]]; });
  };
  for (const Rows& rows : members) {
    if (!is_mixed(rows)) add_unit(rows);
  }
  if (units.size() > 0) units.starts.push_back(units.size());
  for (const Rows& rows : members) {
    if (!is_mixed(rows)) continue;
    for (const std::int32_t& row : rows) add_unit({&row, 1});
    units.starts.push_back(units.size());
  }
  return units;
}

Study Study::permuted(Key key) const {
  Units all = units();
  Random random(key);
  all.shuffle(all.first_rows, random);
  for (auto& unit : all.of_row) unit = all.first_rows[unit];
  return with_outcomes_of(all.of_row);
}

double Study::n_permutations() const {
  const Units all = units();
  double count = 1;
  // Each stratum's multinomial coefficient, a unit at a time.
  for (Index stratum = 0; stratum < all.n_strata(); ++stratum) {
    std::vector<double> seen(levels().count());
    for (Index first = all.starts[stratum], unit = first; unit < all.starts[stratum + 1]; ++unit)
      count *= ratio(unit - first + 1, ++seen[levels().of_row[all.first_rows[unit]]]);
  }
  return std::round(count);
}

}  // namespace rpensemble::detail
