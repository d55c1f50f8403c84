// Version 1 holds fields with no names, in the order of the structs below. The constants that its
// predictions depended on were not stored, so they stand here. This file never changes its meaning.
#include "format/version_1.hpp"

#include <algorithm>
#include <cmath>

#include "format/archive.hpp"

namespace rpensemble::detail {
namespace {

using Ints = std::vector<std::int32_t>;
using Floats = std::vector<float>;
using Doubles = std::vector<double>;

constexpr Index kProbes = 32;
constexpr Index kFoldedSize = 32;
constexpr double kStackPseudocount = 0.2;
constexpr double kStackDamping = 2;

#define RPENSEMBLE_FIELDS(...) \
  void serialize(Reader& in) { in(__VA_ARGS__); }

struct Scaler {
  Ints columns, feature_of;
  Doubles center, scale, bound, spread;
  double unit = 0, clip = 0;
  bool directions = false;
  RPENSEMBLE_FIELDS(columns, feature_of, center, scale, bound, spread, unit, clip, directions)
};

struct Frame {
  Scaler scaler;
  Index rank = 0;
  Floats basis;
  bool folded = false;
  RPENSEMBLE_FIELDS(scaler, rank, basis, folded)
};

struct Member {
  std::uint64_t key = 0;
  Ints features;
  float weight = 0;
  std::int32_t setting = 0;
  Floats map, parameters, sensitivities;
  RPENSEMBLE_FIELDS(key, features, weight, setting, map, parameters, sensitivities)
};

struct Ensemble {
  std::string base, projection;
  Index d = 0, n_classes = 0, least_degrees = 0, n_active = 0, frame = 0;
  std::vector<Index> n_neighbors;
  double shrinkage = 0;
  bool squared_error = false;
  std::uint8_t output = 0;
  std::vector<Member> members;
  RPENSEMBLE_FIELDS(base, d, n_classes, n_neighbors, shrinkage, least_degrees, squared_error,
                    projection, n_active, output, frame, members)
};

struct CrossFit {
  Doubles proba;
  double error = 0, error_se = 0;
  RPENSEMBLE_FIELDS(proba, error, error_se)
};

struct Ensembles {
  std::vector<Index> class_counts;
  Doubles costs;
  std::vector<Frame> frames;
  std::vector<Ensemble> ensembles;
  std::optional<CrossFit> cross_fit;
  RPENSEMBLE_FIELDS(class_counts, costs, frames, ensembles, cross_fit)
};

struct Link {
  bool logarithmic = false;
  double scale = 0;
  RPENSEMBLE_FIELDS(logarithmic, scale)
};

struct Report {
  std::string name;
  double error = 0, weight = 0;
  RPENSEMBLE_FIELDS(name, error, weight)
};

struct Trial {
  Index base_index = 0, n_components = 0;
  std::string base;
  Doubles block_errors;
  RPENSEMBLE_FIELDS(base_index, base, n_components, block_errors)
};

struct Winner {
  std::int32_t candidate = 0, setting = 0;
  float loss = 0;
  RPENSEMBLE_FIELDS(candidate, setting, loss)
};

struct KernelDensity {
  Doubles inverse_bandwidths, centers, masses;
  double log_peak = 0;
  RPENSEMBLE_FIELDS(inverse_bandwidths, centers, masses, log_peak)
};

/// One field of every item, with lists joined end to end.
template <class Item, class Value>
auto each(const std::vector<Item>& items, Value Item::* field) {
  if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>) {
    std::vector<Value> values;
    values.reserve(items.size());
    for (const Item& item : items) values.push_back(item.*field);
    return values;
  } else {
    Value values;
    for (const Item& item : items) {
      values.insert(values.end(), (item.*field).begin(), (item.*field).end());
    }
    return values;
  }
}

Record scaler_record(const Scaler& old) {
  const Index n_columns = std::ssize(old.feature_of);
  const auto by_feature = [&](const Doubles& by_column) {
    require_stored(std::ssize(by_column) == n_columns && all_below(old.columns, n_columns),
                   "size of the scaling");
    Doubles values;
    for (const auto column : old.columns) values.push_back(by_column[column]);
    return values;
  };
  Doubles high = by_feature(old.bound);
  for (double& bound : high) bound = std::abs(bound);
  Doubles low = high;
  for (double& bound : low) bound = -bound;
  Ints copies;
  Ints originals;
  for (std::int32_t j = 0; j < n_columns; ++j) {
    if (old.feature_of[j] < 0 || std::ranges::binary_search(old.columns, j)) continue;
    copies.push_back(j);
    originals.push_back(old.feature_of[j]);
  }
  Record scaler("scaler");
  scaler.set("n_columns", n_columns).set("columns", old.columns).set("unit", old.unit);
  scaler.set("center", by_feature(old.center)).set("scale", by_feature(old.scale));
  scaler.set("low_fence", low).set("low_value", low).set("high_fence", high);
  scaler.set("high_value", high).set("keeps_gaps", false).set("spread", by_feature(old.spread));
  scaler.set("copies", copies).set("originals", originals);
  return scaler;
}

Record transform_record(const Scaler& old) {
  std::vector<Record> steps;
  if (old.clip != 0) steps.emplace_back("soft_clip").set("limit", old.clip);
  if (old.directions) steps.emplace_back("unit_length");
  Record transform("transform");
  transform.set("scaler", scaler_record(old)).set("steps", std::move(steps));
  return transform;
}

Record space_record(const Frame& frame) {
  const Index p = std::ssize(frame.scaler.columns);
  const Index n_remainders = frame.folded ? std::min(kFoldedSize, p) : p;
  Record space("feature_space");
  space.set("rank", frame.rank).set("basis", frame.basis);
  space.set("n_remainders", frame.rank > 0 ? n_remainders : 0);
  space.set("remainder", frame.folded ? "folded" : "whole");
  return space;
}

/// A family without its link.
Record family_record(const Ensembles& all, const Ensemble& old) {
  require_stored(0 <= old.frame && old.frame < std::ssize(all.frames) && old.output < 3,
                 "description of an ensemble");
  const Frame& frame = all.frames[old.frame];
  Record scorer("projection_ensemble");
  scorer.set("base", old.base).set("n_components", old.d).set("n_neighbors", old.n_neighbors);
  scorer.set("shrinkage", old.shrinkage).set("least_degrees", old.least_degrees);
  scorer.set("loss", old.squared_error ? "squared_error" : "error_count");
  scorer.set("projection", old.projection).set("n_active", old.n_active);
  scorer.set("output", std::array{"first_vote", "probability", "log_odds"}[old.output]);
  scorer.set("class_counts", all.class_counts).set("costs", all.costs);
  scorer.set("space", space_record(frame)).set("n_probes", kProbes);
  scorer.set("keys", each(old.members, &Member::key));
  scorer.set("features", each(old.members, &Member::features));
  scorer.set("weights", each(old.members, &Member::weight));
  scorer.set("settings", each(old.members, &Member::setting));
  scorer.set("maps", each(old.members, &Member::map));
  scorer.set("parameters", each(old.members, &Member::parameters));
  scorer.set("sensitivities", each(old.members, &Member::sensitivities));
  Record family("family");
  family.set("transform", transform_record(frame.scaler)).set("scorer", std::move(scorer));
  return family;
}

Record stack_record(const Ensembles& all, std::vector<Record> families, const Doubles& offsets,
                    const Doubles& costs) {
  Record stack("stack");
  stack.set("families", std::move(families)).set("offsets", offsets).set("costs", costs);
  if (const auto& fit = all.cross_fit) {
    stack.set("cv_proba", fit->proba).set("cv_error", fit->error).set("cv_error_se", fit->error_se);
  }
  return stack;
}

Record read_random_projection(Reader& in) {
  const auto all = next<Ensembles>(in);
  Doubles vote_weights, weights, offsets, costs;
  double pseudocount = 0;
  std::vector<Trial> trials;
  Index chosen = 0;
  std::uint64_t seed = 0;
  in(vote_weights, weights, offsets, costs, pseudocount, trials, chosen, seed);
  // The search was for folds that today's fit would not make, so a warm start searches anew.
  next<std::vector<std::vector<Winner>>>(in);
  next<std::uint32_t>(in);

  require_stored(all.ensembles.size() == 1, "number of ensembles");
  const Doubles ones(all.class_counts.size(), 1);
  const Doubles zeros(all.class_counts.size());
  Record family = family_record(all, all.ensembles[0]);
  family.set("weight", weights.empty() ? 1 : weights[0]).set("logarithmic", false);
  family.set("baseline", ones).set("pseudocount", pseudocount).set("center", zeros);
  family.set("scale", 1.0).set("damping", 0.0);
  const bool calibrated = vote_weights.empty();
  Record stack =
      stack_record(all, {family}, calibrated ? offsets : zeros, calibrated ? costs : ones);
  if (!calibrated) stack.set("vote_weights", vote_weights);

  std::vector<Record> trial_records;
  for (const Trial& old : trials) {
    Record& trial = trial_records.emplace_back("trial");
    trial.set("base_index", old.base_index).set("base", old.base);
    trial.set("n_components", old.n_components).set("block_errors", old.block_errors);
  }
  const Scaler& scaler = all.frames[all.ensembles[0].frame].scaler;
  Record model("random_projection");
  model.set("stack", std::move(stack)).set("trials", std::move(trial_records));
  model.set("chosen", chosen).set("seed", seed);
  model.set("center", scaler.center).set("scale", scaler.scale);
  return model;
}

Record read_auto_projection(Reader& in) {
  const auto all = next<Ensembles>(in);
  std::vector<Link> links;
  Doubles priors, weights, offsets, costs;
  std::vector<Report> reports;
  in(links, priors, weights, offsets, costs, reports);
  require_stored(links.size() == all.ensembles.size() && weights.size() == links.size(),
                 "combination of the families");
  Doubles log_priors = priors;
  for (double& prior : log_priors) prior = std::log(prior);
  std::vector<Record> families;
  for (Index m = 0; m < std::ssize(links); ++m) {
    const bool logarithmic = links[m].logarithmic;
    Record& family = families.emplace_back(family_record(all, all.ensembles[m]));
    family.set("weight", weights[m]).set("logarithmic", logarithmic).set("baseline", priors);
    family.set("pseudocount", kStackPseudocount).set("scale", links[m].scale);
    family.set("center", logarithmic ? log_priors : Doubles(priors.size()));
    family.set("damping", logarithmic ? kStackDamping : 0);
  }
  Record model("auto_projection");
  model.set("stack", stack_record(all, std::move(families), offsets, costs));
  model.set("family_names", each(reports, &Report::name));
  model.set("family_errors", each(reports, &Report::error));
  model.set("family_weights", each(reports, &Report::weight));
  return model;
}

Record read_neighborhood(Reader& in) {
  Record record("neighborhood");
  record.set("scaler", scaler_record(next<Scaler>(in))).set("dimension", next<Index>(in));
  record.set("y", next<Ints>(in));
  for (const char* name : {"costs", "points", "candidates", "errors"}) {
    record.set_field(name, next<Doubles>(in));
  }
  record.set("n_held_out", next<Index>(in)).set("breaks_ties", false);
  return record;
}

Record read_weighted_neighbors(Reader& in) {
  Record model("weighted_neighbors");
  model.set("neighborhood", read_neighborhood(in));
  model.set("n_neighbors", next<Index>(in));
  model.set("weights", next<Doubles>(in));
  return model;
}

Record read_local_neighbors(Reader& in) {
  Record model("local_neighbors");
  model.set("neighborhood", read_neighborhood(in));
  for (const char* name : {"k_scale", "density_max"}) model.set(name, next<double>(in));
  if (const auto old = next<std::optional<KernelDensity>>(in)) {
    Record density("kernel_density");
    density.set("inverse_bandwidths", old->inverse_bandwidths).set("centers", old->centers);
    density.set("masses", old->masses).set("log_peak", old->log_peak);
    model.set("kernel_density", std::move(density));
  }
  return model;
}

Record read_classifier(const std::string& kind, Reader& in) {
  if (kind == "random_projection") return read_random_projection(in);
  if (kind == "auto_projection") return read_auto_projection(in);
  if (kind == "weighted_neighbors") return read_weighted_neighbors(in);
  require_stored(kind == "local_neighbors", "kind of model");
  return read_local_neighbors(in);
}

}  // namespace

Record migrate_version_1(std::string_view payload) {
  Record model("model");
  read_bytes(payload, [&](Reader& in) {
    const auto kind = next<std::string>(in);
    model.set("annotation", next<std::string>(in));
    for (const char* name : {"n_features", "n_classes"}) model.set(name, next<Index>(in));
    for (const char* name : {"class_names", "feature_names"}) {
      model.set(name, next<std::vector<std::string>>(in));
    }
    model.set("classifier", read_classifier(kind, in));
  });
  return model;
}

}  // namespace rpensemble::detail
