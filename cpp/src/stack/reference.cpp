#include "stack/reference.hpp"

#include <algorithm>

namespace rpensemble::detail {

Reference Reference::read(const Record& record, Index n_columns, Index n_classes) {
  Reference reference = {.y = record.list<int>("y"),
                         .groups = record.list<std::int32_t>("groups"),
                         .proba = record.list<double>("proba"),
                         .class_counts = record.list<Index>("class_counts", n_classes),
                         .ordered = record.between("ordered", false, true)};
  const Index n = reference.n_rows();
  require_stored(n > 1 && all_below(reference.y, n_classes) && all_below(reference.groups, n) &&
                     (reference.groups.empty() || std::ssize(reference.groups) == n) &&
                     (reference.proba.empty() || std::ssize(reference.proba) == n * n_classes) &&
                     std::ranges::min(reference.class_counts) > 0,
                 "reference rows");
  reference.rows = StoredRows(record, n, n_columns);
  return reference;
}

Record Reference::record() const {
  Record record("reference");
  rows.store(record);
  record.set("y", y).set("groups", groups).set("proba", proba);
  record.set("class_counts", class_counts).set("ordered", ordered);
  return record;
}

Labels Reference::labels(Job& job) const {
  TrainingData data(rows.view(), y);
  data.groups = groups;
  Labels result(data, true, job);
  require_stored(result.counts.size() == class_counts.size(), "reference rows");
  return result;
}

Rows Reference::of_each_class(Index most) const {
  std::vector<Rows> by_class(class_counts.size());
  for (std::int32_t row = 0; row < n_rows(); ++row) by_class[y[row]].push_back(row);
  const Index turns = std::max<Index>(most / std::ssize(by_class), 1);
  Rows chosen;
  for (Index turn = 0; turn < turns; ++turn) {
    for (const Rows& own : by_class) {
      if (!own.empty() && std::ssize(chosen) < most)
        chosen.push_back(own[(2 * turn + 1) * std::ssize(own) / (2 * turns)]);
    }
  }
  return chosen;
}

Rows Reference::in_proportion(Index most) const {
  Rows sorted = numbers_below(n_rows());
  std::ranges::stable_sort(sorted, {}, [&](Index row) { return y[row]; });
  Rows chosen(std::min(most, n_rows()));
  for (Index i = 0; i < std::ssize(chosen); ++i)
    chosen[i] = sorted[(2 * i + 1) * n_rows() / (2 * std::ssize(chosen))];
  return chosen;
}

}  // namespace rpensemble::detail
