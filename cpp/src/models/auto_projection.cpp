#include "rpensemble/auto_projection.hpp"

#include <algorithm>

#include "inference/audit.hpp"
#include "inference/labelings.hpp"
#include "models/auto_fit.hpp"
#include "models/ensemble_model.hpp"
#include "stack/driver.hpp"

namespace rpensemble {
namespace detail {
namespace {

constexpr double kMostEffort = 100;

struct AutoModel : EnsembleModel {
  static constexpr std::string_view kKind = "auto_projection";
  using EnsembleModel::EnsembleModel;

  std::string_view kind() const override { return kKind; }
  bool accepts_nan() const override { return true; }

  Record record() const override {
    Record record("auto_projection");
    record.set("stack", stack.record()).set("family_names", collect(families, &FamilyReport::name));
    record.set("family_errors", collect(families, &FamilyReport::error));
    record.set("family_weights", collect(families, &FamilyReport::weight));
    if (!panel.empty()) record.set("panel", panel);
    if (depth) record.set("depth", depth->record());
    return record;
  }

  std::vector<FamilyReport> families;
};

void check_options(const AutoProjectionOptions& options) {
  require(0 < options.effort && options.effort <= kMostEffort,
          "effort must be above 0 and at most ", kMostEffort, ", but is ", options.effort,
          ". Choose a value in that range.");
  require(options.max_features.value_or(1) >= 1, "max_features must be at least 1, but is ",
          options.max_features.value_or(1),
          ". Choose a larger value, or leave it out to read every column.");
}

}  // namespace

Problem auto_problem(const Study& study, const CrossValidation& cv, Key seed, Index n_columns) {
  // With few rows the luck of one partition shows, so the folds are made twice.
  Problem problem(study, study.cross_fitting_splits(cv, study.n_rows() <= 300 ? 2 : 1, seed));
  problem.choose_reference(count_reference_rows(n_columns), seed);
  return problem;
}

AutoFit fit_auto(const AtOneDepth& table, const Problem& problem,
                 const AutoProjectionOptions& options, Job& job) {
  AutoFit fit = {plan_families(table.X, problem, options.effort, options.seed, job)};
  fit.plan.has_pilot = true;
  fit.plan.depth = table.found.depth;
  fit.plan.shares_kept = table.shares_kept;
  fit.fits = fit_families(table.X, problem, fit.plan, job);
  return fit;
}

SharedModel read_auto_projection(const Description& description, const Record& record) {
  auto model = std::make_shared<AutoModel>(description);
  if (record.has("panel")) model->panel = record.list<std::int32_t>("panel");
  require_stored(all_below(model->panel, description.n_features) && is_ascending(model->panel),
                 "panel");
  const Index n_columns = model->panel.empty() ? description.n_features : std::ssize(model->panel);
  if (record.has("depth")) model->depth.emplace(record.child("depth", "depth"), n_columns);
  model->stack = Stack::read(record.child("stack", "stack"), n_columns, description.n_classes);
  require_stored(model->stack.vote_weights.empty(), "vote_weights");
  const auto names = record.list<std::string>("family_names");
  const auto errors = record.list<double>("family_errors", std::ssize(names));
  const auto weights = record.list<double>("family_weights", std::ssize(names));
  for (std::size_t m = 0; m < names.size(); ++m)
    model->families.push_back({names[m], errors[m], weights[m]});
  return model;
}

}  // namespace detail

AutoProjectionClassifier::AutoProjectionClassifier(const Classifier& model)
    : ProjectionEnsemble(model, detail::AutoModel::kKind) {}

AutoProjectionClassifier AutoProjectionClassifier::fit(const TrainingData& data,
                                                       const AutoProjectionOptions& options,
                                                       const Execution& execution) {
  using namespace detail;
  check_options(options);
  const bool has_panel = options.max_features.value_or(kMostColumns) < data.X.n_columns;
  // A panel's fits are to parts of the data, which workers do not have.
  Job job(has_panel ? Execution{execution.n_threads, execution.on_progress} : execution);
  const DistinctRows rows(data.X, study_of_classes(data, true, job), job);
  // The families estimate plain probabilities; the costs multiply only the result.
  const SharedResponse response =
      class_probabilities(class_costs(rows.study, options.class_weight));
  const Problem problem = auto_problem(rows.study, options.cv, options.seed,
                                       has_panel ? options.max_features.value() : data.X.n_columns);
  std::optional<AtOneDepth> table;
  if (!has_panel) table = take_out_depth(rows.X, rows.study, options.seed, job);
  const AutoFit fit =
      table ? fit_auto(*table, problem, options, job) : fit_panel(rows.X, problem, options, job);
  StackFit result = fit.stack(problem, response, job);

  auto model = std::make_shared<AutoModel>(Description(data, rows.study));
  model->stack = std::move(result.stack);
  model->panel = fit.panel;
  model->depth = fit.plan.depth;
  model->notes = audit(rows, data.feature_names, Counts::thinned, job);
  keep_reference(model->stack, table ? table->X : fit.panel_rows.view(), problem,
                 fit.plan.traits.ordered, job);
  for (std::size_t m = 0; m < fit.fits.size(); ++m) {
    model->families.push_back({fit.plan.families[m].name, result.errors[m], result.shares[m]});
  }
  return AutoProjectionClassifier(Classifier(model));
}

std::vector<double> signal_strengths(const TrainingData& data, const Labelings& labelings,
                                     const AutoProjectionOptions& options,
                                     const Execution& execution) {
  using namespace detail;
  check_options(options);
  Job job(execution);
  const DistinctRows rows(data.X, study_of_classes(data, true, job), job);
  const Index width = std::min(options.max_features.value_or(kMostColumns), data.X.n_columns);
  const std::vector<Problem> problems = labelled_problems(
      rows.study, labelings, options.cv, count_reference_rows(width), options.seed);
  if (problems.empty()) return {};
  AutoProjectionOptions brief = options;
  brief.effort *= kPilotEffort / 2;
  // No labeling may have a say in the preparation, so only plain counts are divided.
  FoundDepth found = find_depth(rows.X, std::vector<int>(rows.X.n_rows), kPoolsOfModel, job);
  const AtOneDepth table(rows.X, found.sign == DepthSign::counts ? std::move(found) : FoundDepth(),
                         job);
  Plan plan = plan_families(table.X, problems[0], brief.effort, options.seed, job);
  if (width == data.X.n_columns) return score_labelings(table.X, problems, plan, job);
  // A quick panel misses features that matter only together, which the exact learners see.
  plan.drop_searches();
  std::vector<double> strengths = score_labelings(table.X, problems, plan, job);
  as_array(strengths) =
      (as_array(strengths) + as_array(score_labelings_by_panels(table.X, problems, brief, job))) /
      2;
  return strengths;
}

std::vector<bool> AutoProjectionClassifier::support() const {
  const detail::Rows& panel = static_cast<const detail::AutoModel&>(model()).panel;
  std::vector<bool> mask(n_features(), panel.empty());
  for (const Index column : panel) mask[column] = true;
  return mask;
}

const std::vector<FamilyReport>& AutoProjectionClassifier::families() const {
  return static_cast<const detail::AutoModel&>(model()).families;
}

}  // namespace rpensemble
