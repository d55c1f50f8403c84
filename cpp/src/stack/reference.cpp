#include "stack/reference.hpp"

#include <algorithm>

namespace rpensemble::detail {

Reference Reference::read(const Record& record, Index n_columns, Index n_outputs) {
  SharedOutcome outcome = read_outcome(record, n_outputs);
  const Levels& levels = outcome->levels();
  const Index n = std::ssize(levels.of_row);
  const auto groups = record.list<std::int32_t>("groups");
  auto predictions = record.list<double>("proba");
  auto sizes = record.list<Index>("class_counts", levels.count());
  require_stored(n > 1 && (groups.empty() || std::ssize(groups) == n) &&
                     (predictions.empty() || std::ssize(predictions) == n * n_outputs) &&
                     std::ranges::min(sizes) > 0 && std::ranges::min(levels.sizes) > 0,
                 "reference rows");
  return {StoredRows(record, n, n_columns),
          Study(std::move(outcome), groups),
          std::move(predictions),
          std::move(sizes),
          record.between("ordered", false, true),
          record.has("weighs_gaps")};
}

Record Reference::record() const {
  Record record("reference");
  rows.store(record);
  study.outcome().store(record);
  record.set("groups", study.groups()).set("proba", predictions);
  record.set("class_counts", level_sizes).set("ordered", ordered);
  if (weighs_gaps) record.set("weighs_gaps", true);
  return record;
}

Rows Reference::of_each_level(Index most) const {
  std::vector<Rows> by_level(level_sizes.size());
  for (std::int32_t row = 0; row < n_rows(); ++row)
    by_level[study.levels().of_row[row]].push_back(row);
  const Index turns = std::max<Index>(most / std::ssize(by_level), 1);
  Rows chosen;
  for (Index turn = 0; turn < turns; ++turn) {
    for (const Rows& members : by_level) {
      if (!members.empty() && std::ssize(chosen) < most)
        chosen.push_back(members[(2 * turn + 1) * std::ssize(members) / (2 * turns)]);
    }
  }
  return chosen;
}

Rows Reference::in_proportion(Index most) const {
  Rows sorted = numbers_below(n_rows());
  std::ranges::stable_sort(sorted, {}, [&](Index row) { return study.levels().of_row[row]; });
  Rows chosen(std::min(most, n_rows()));
  for (Index i = 0; i < std::ssize(chosen); ++i)
    chosen[i] = sorted[(2 * i + 1) * n_rows() / (2 * std::ssize(chosen))];
  return chosen;
}

}  // namespace rpensemble::detail
