// No one family is good everywhere. The table covers signals that are linear, quadratic or local,
// spread over many features or held by a few. Its settings were chosen on the design sets of
// docs/benchmarks.md, and each learner says what they mean.
#include "format/archive.hpp"
#include "format/checksum.hpp"
#include "models/auto_fit.hpp"
#include "models/preparations.hpp"

namespace rpensemble::detail {
namespace {

struct Entry {
  /// What it looks for, in a user's words.
  const char* name;
  /// It takes the first of these that suit the data.
  std::vector<Values> values;
  LearnerChoice learner;
};

// clang-format off
std::vector<Entry> catalogue() {
  using enum Values;
  constexpr const char* kEnsemble = "projection_ensemble";
  return {
    {"linear, all features, little shrinkage", {standardised}, {"ridge", {{"penalty", 1e-5}}}},
    {"linear, all features", {clipped}, {"ridge", {{"penalty", 0.03}}}},
    {"linear, all features", {slopes}, {"ridge", {{"penalty", 0.03}}}},
    {"linear, all features", {curvatures}, {"ridge", {{"penalty", 0.03}}}},
    {"linear, many features", {row_scores, normal_scores},
     {"ridge", {{"penalty", 0.3}, {"screening_power", 1.0}}}},
    {"linear, many features", {gaps}, {"ridge", {{"penalty", 0.3}, {"screening_power", 1.0}}}},
    {"linear, leading features", {row_scores, normal_scores},
     {"ridge", {{"penalty", 0.03}, {"screening_power", 2.0}}}},
    {"linear, leading features", {pareto}, {"ridge", {{"penalty", 0.3}, {"screening_power", 2.0}}}},
    {"linear, reweighted features", {logs, clipped},
     {"ridge", {{"penalty", 0.3}, {"screening_power", 1.0}, {"reweights", 1.0}}}},
    {"linear, reweighted features", {ranks},
     {"ridge", {{"penalty", 0.3}, {"screening_power", 1.0}, {"reweights", 1.0}}}},
    {"linear, some features", {logs, clipped},
     {kEnsemble, {{"base", "lda"}, {"components_per_row", 0.3}, {"screening_power", 1.0},
                  {"log_odds", 1.0}}}},
    {"linear, some features", {slopes},
     {kEnsemble, {{"base", "lda"}, {"components_per_row", 0.3}, {"screening_power", 1.0},
                  {"log_odds", 1.0}}}},
    {"linear, few features", {logs, clipped},
     {kEnsemble, {{"base", "lda"}, {"n_components", 12.0}, {"block_size", 12.0}, {"n_rounds", 2.0},
                  {"screening_power", 2.0}}}},

    {"row size", {standardised}, {"row_size", {}}},
    {"quadratic, all features", {clipped}, {"class_subspaces", {{"penalty", 0.1}}}},
    {"quadratic, all features", {ranks}, {"class_subspaces", {{"penalty", 1.0}}}},
    {"quadratic, mixed features", {standardised},
     {kEnsemble, {{"base", "qda"}, {"projection", "gaussian"}, {"n_components", 10.0},
                  {"block_size", 8.0}, {"shrinkage", 0.1}, {"log_odds", 1.0}}}},
    {"spread, mixed features", {standardised},
     {kEnsemble, {{"base", "qda"}, {"projection", "gaussian"}, {"n_components", 24.0},
                  {"n_blocks", 80.0}, {"shrinkage", 0.95}, {"log_odds", 1.0}}}},
    {"quadratic, pairs of features", {standardised},
     {kEnsemble, {{"base", "qda"}, {"n_components", 2.0}, {"block_size", 40.0}}}},
    {"quadratic, three features", {normal_scores, clipped},
     {kEnsemble, {{"base", "qda"}, {"n_components", 3.0}, {"block_size", 40.0}, {"n_rounds", 3.0},
                  {"screening_power", 2.0}}}},
    {"quadratic, few features", {clipped},
     {kEnsemble, {{"base", "qda"}, {"n_components", 6.0}, {"block_size", 20.0}, {"n_rounds", 3.0},
                  {"screening_power", 2.0}, {"shrinkage", 0.1}}}},

    {"smooth, all features", {clipped},
     {"kernel_ridge", {{"penalty", 0.01}, {"decay", 1.0}, {"exponential", 1.0}}}},
    {"smooth, all features", {ranks}, {"kernel_ridge", {{"penalty", 0.1}, {"decay", 1.0}}}},
    {"smooth, all features", {root_shares}, {"kernel_ridge", {{"penalty", 0.1}, {"decay", 1.0}}}},
    {"local, all features", {clipped}, {"kernel_ridge", {{"penalty", 0.1}, {"decay", 4.0}}}},
    {"local, mixed features", {clipped},
     {kEnsemble, {{"base", "knn"}, {"projection", "haar"}, {"n_components", 8.0},
                  {"block_size", 8.0}, {"fewest_rows", 600.0}}}},
    {"local, leading features", {logs, normal_scores},
     {kEnsemble, {{"base", "knn"}, {"n_components", 12.0}, {"screening_power", 2.0},
                  {"n_neighbors", 3.0}}}},
    {"local, few features", {normal_scores, clipped},
     {kEnsemble, {{"base", "knn"}, {"n_components", 5.0}, {"n_blocks", 80.0}, {"block_size", 20.0},
                  {"n_rounds", 3.0}, {"screening_power", 2.0}, {"n_neighbors", 3.0}}}},
    {"local, one feature", {normal_scores, clipped},
     {kEnsemble, {{"base", "knn"}, {"n_components", 1.0}, {"n_blocks", 40.0}, {"block_size", 20.0},
                  {"n_rounds", 2.0}, {"n_neighbors", 3.0}}}},
  };
}
// clang-format on

}  // namespace

AutoPlan plan_families(const MatrixView& X, const Problem& problem, double effort, Key seed,
                       Job& job, const std::optional<DataTraits>& traits) {
  const Preparer preparer(X, traits, job);
  AutoPlan plan = {{}, preparer.traits()};
  std::map<Values, std::optional<Preparation>> preparations;
  std::map<Values, Index> places;
  const auto suits = [&](Values values) {
    if (!preparations.contains(values)) preparations[values] = preparer.prepare(values);
    return preparations[values].has_value();
  };
  for (const Entry& entry : catalogue()) {
    const auto values = std::ranges::find_if(entry.values, suits);
    if (values == entry.values.end()) continue;
    const auto& [name, transform] = preparations[*values].value();
    const Index p = transform.scaler->n_features();
    const Task task = {problem, p, stays_sparse(X, p)};
    const SharedLearner learner = make_learner(entry.learner);
    if (!learner->supports(task)) continue;
    const auto [place, is_new] = places.try_emplace(*values, plan.transforms.size());
    if (is_new) plan.transforms.push_back(transform);
    // By what it is, so that no family's draws depend on its name or on the others.
    const auto identity = crc32(write_bytes([&](Writer& out) { out(*values, entry.learner); }));
    plan.families.push_back({learner,
                             entry.learner,
                             text(entry.name, ", on ", name),
                             place->second,
                             {derive(seed, Stream::family, identity), effort},
                             learner->cost(task)});
  }
  require_features(std::ssize(plan.families), X);
  return plan;
}

}  // namespace rpensemble::detail
