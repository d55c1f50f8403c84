// An ensemble to and from its record. Each list holds the members' values end to end.
#include <algorithm>

#include "ensemble/ensemble.hpp"

namespace rpensemble::detail {
namespace {

constexpr std::array<std::string_view, 4> kOutputNames = {"vote", "first_vote", "probability",
                                                          "log_odds"};
constexpr std::array<std::string_view, 2> kLossNames = {"error_count", "squared_error"};

template <class Value>
std::vector<Value> joined(const std::vector<Member>& members, std::vector<Value> Member::* field) {
  std::vector<Value> values;
  for (const Member& member : members) append(values, member.*field);
  return values;
}

template <class Value>
void split(const Record& record, std::string_view name, Index size, std::vector<Member>& members,
           std::vector<Value> Member::* field) {
  const auto values = record.list<Value>(name);
  require_stored(
      values.size() % members.size() == 0 && std::ssize(values) / std::ssize(members) == size,
      name);
  auto next = values.begin();
  for (Member& member : members) {
    (member.*field).assign(next, next + size);
    next += size;
  }
}

MemberSpec read_spec(const Record& record, const ScorerShape& shape) {
  const Index d =
      record.between<Index>("n_components", 1, std::min(shape.n_features, kMostComponents));
  const auto ks = record.list<Index>("n_neighbors");
  require_stored(!ks.empty() && ks.front() >= 1 && ks.back() <= kMostNeighbors && is_ascending(ks),
                 "n_neighbors");
  return {.base = {.name = record.value<std::string>("base"),
                   .d = d,
                   .n_classes = shape.n_outputs,
                   .n_neighbors = ks,
                   .shrinkage = record.value<double>("shrinkage"),
                   .least_degrees = record.value<Index>("least_degrees"),
                   .squared_error = record.choice<bool>("loss", kLossNames)},
          .projection = record.value<std::string>("projection"),
          .n_active = record.between("n_active", d, shape.n_features),
          .output = record.choice<Output>("output", kOutputNames)};
}

}  // namespace

Record ensemble_record(const EnsembleParts& parts) {
  const BaseSpec& base = parts.spec.base;
  Record record("projection_ensemble");
  record.set("base", base.name).set("n_components", base.d).set("n_neighbors", base.n_neighbors);
  record.set("shrinkage", base.shrinkage).set("least_degrees", base.least_degrees);
  record.set("loss", kLossNames[base.squared_error ? 1 : 0]);
  record.set("projection", parts.spec.projection).set("n_active", parts.spec.n_active);
  record.set("output", kOutputNames[static_cast<int>(parts.spec.output)]);
  record.set("class_counts", parts.class_counts).set("costs", parts.costs);
  record.set("space", parts.space->record()).set("n_probes", parts.n_probes);
  record.set("keys", collect(parts.members, &Member::key));
  record.set("weights", collect(parts.members, &Member::weight));
  record.set("settings", collect(parts.members, &Member::setting));
  record.set("features", joined(parts.members, &Member::features));
  record.set_field("maps", joined(parts.members, &Member::map));
  record.set_field("parameters", joined(parts.members, &Member::parameters));
  record.set_field("sensitivities", joined(parts.members, &Member::sensitivities));
  return record;
}

EnsembleParts read_ensemble_parts(const Record& record, const ScorerShape& shape) {
  const Index p = shape.n_features;
  EnsembleParts parts = {.spec = read_spec(record, shape),
                         .space = FeatureSpace::read(record.child("space", "feature_space"), p),
                         .class_counts = record.list<Index>("class_counts", shape.n_outputs),
                         .costs = record.list<double>("costs", shape.n_outputs),
                         .n_probes = record.between<Index>("n_probes", 1, 1024)};
  require_stored(all_below(parts.class_counts, kMostRows), "class_counts");
  const Index n_rows = sum_of(parts.class_counts);
  const auto base = make_base(parts.spec.base);
  const Shape drawn = parts.spec.shape(*base);
  const bool needs_room = drawn.orthonormal && remainder_rows(drawn, *parts.space) != 0;
  require_stored(n_rows > 0 && (!needs_room || p - parts.space->span().rank > drawn.d),
                 "rank of the span");

  const auto keys = record.list<Key>("keys");
  const Index count = std::ssize(keys);
  require_stored(count > 0, "keys");
  const auto weights = record.list<float>("weights", count);
  const auto settings = record.list<std::int32_t>("settings", count);
  require_stored(all_below(settings, base->n_settings()) &&
                     std::ranges::all_of(weights, [](float weight) { return weight > 0; }),
                 "member of an ensemble");
  for (Index i = 0; i < count; ++i) {
    parts.members.push_back({.key = keys[i], .weight = weights[i], .setting = settings[i]});
  }
  const Index n_inputs = base->n_inputs();
  split(record, "features", drawn.support, parts.members, &Member::features);
  split(record, "maps", n_inputs < drawn.d ? drawn.d * n_inputs : 0, parts.members, &Member::map);
  split(record, "parameters", base->n_parameters(n_rows), parts.members, &Member::parameters);
  split(record, "sensitivities", n_inputs * parts.n_probes, parts.members, &Member::sensitivities);
  require_stored(all_below(joined(parts.members, &Member::features), p), "features");
  return parts;
}

}  // namespace rpensemble::detail
