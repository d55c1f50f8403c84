#include "transform/transform.hpp"

#include <algorithm>

#include "support/buffer.hpp"

namespace rpensemble::detail {

std::shared_ptr<const Transform> Transform::read(const Record& record, Index n_columns) {
  return record.shared<Transform>([&] {
    auto transform = std::make_shared<Transform>();
    transform->scaler = Scaler::read(record.child("scaler", "scaler"), n_columns);
    for (const auto& step : record.children("steps")) {
      transform->steps.push_back(read_step(*step, transform->n_features()));
    }
    return transform;
  });
}

Record Transform::record() const {
  Record record("transform");
  record.set("scaler", scaler->record()).set("steps", collect(steps, &Step::record));
  return record;
}

bool Transform::is_cellwise() const { return std::ranges::all_of(steps, &Step::is_cellwise); }

Transform Transform::for_features(std::span<const std::int32_t> features) const {
  return {std::make_shared<Scaler>(scaler->for_features(features)), steps};
}

void Transform::apply(const MatrixView& X, float* out) const {
  scaler->apply(X, out);
  apply_steps({out, X.n_rows, n_features()});
}

void Transform::apply(const MatrixView& X, float* out, Job& job) const {
  const Index p = n_features();
  job.for_ranges(
      X.n_rows, rows_per_strip(p), static_cast<double>(X.n_rows * p),
      [&](Index begin, Index end, Index) { apply(row_range(X, begin, end), out + begin * p); });
}

void Transform::apply_steps(const FeatureRows& rows) const {
  for (const SharedStep& step : steps) step->apply(rows);
}

Index rows_per_strip(Index n_features) {
  return round_up(ceil_div(Index{1} << 15, n_features), 16);
}

void apply_step(const Step& step, const FeatureRows& rows, Job& job) {
  job.for_ranges(rows.n_rows, rows_per_strip(rows.width), static_cast<double>(rows.cells().size()),
                 [&](Index begin, Index end, Index) {
                   step.apply({rows.row(begin).data(), end - begin, rows.width});
                 });
}

}  // namespace rpensemble::detail
