#include "rpensemble/auto_projection.hpp"

#include <algorithm>

#include "models/auto_families.hpp"
#include "models/ensemble_model.hpp"

namespace rpensemble {
namespace detail {
namespace {

constexpr double kMostEffort = 100;
/// With few rows the luck of one partition shows, so the folds are made twice.
constexpr Index kMostRowsForRepeats = 300;

struct AutoModel : EnsembleModel {
  static constexpr std::string_view kKind = "auto_projection";
  using EnsembleModel::EnsembleModel;

  [[nodiscard]] std::string_view kind() const override { return kKind; }
  [[nodiscard]] bool accepts_nan() const override { return true; }

  [[nodiscard]] Record record() const override {
    std::vector<std::string> names;
    std::vector<double> errors;
    std::vector<double> weights;
    for (const FamilyReport& family : families) {
      names.push_back(family.name);
      errors.push_back(family.error);
      weights.push_back(family.weight);
    }
    Record record("auto_projection");
    record.set("stack", stack.record()).set("family_names", names).set("family_errors", errors);
    record.set("family_weights", weights);
    if (!panel.empty()) record.set("panel", panel);
    return record;
  }

  std::vector<FamilyReport> families;
};

/// The exact learners solve systems in the reference rows. That is cheap beside the products of
/// long rows, so wide data get more.
Index most_reference_rows(Index n_columns) { return std::clamp<Index>(n_columns / 2, 500, 1000); }

}  // namespace

SharedModel read_auto_projection(const Description& description, const Record& record) {
  auto model = std::make_shared<AutoModel>(description);
  if (record.has("panel")) model->panel = record.list<std::int32_t>("panel");
  require_stored(all_below(model->panel, description.n_features) && is_ascending(model->panel),
                 "panel");
  const Index n_columns = model->panel.empty() ? description.n_features : std::ssize(model->panel);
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
  require(0 < options.effort && options.effort <= kMostEffort,
          "effort must be above 0 and at most ", kMostEffort, ", but is ", options.effort,
          ". Choose a value in that range.");
  Job job(execution);
  const DistinctRows rows(data.X, Labels(data, true, job), job);
  const MatrixView X = rows.X();
  const std::vector<double> costs = rows.costs(options.class_weight);
  Index repeats = X.n_rows <= kMostRowsForRepeats ? 2 : 1;
  std::vector<Split> splits = rows.splits(options.cv, repeats, options.seed);
  // The families estimate plain probabilities; the costs multiply only the result.
  Problem problem(rows.labels(), rows.labels().costs({}), std::move(splits), repeats, options.seed);
  choose_reference(problem, most_reference_rows(X.n_columns), options.seed);
  const AutoPlan plan = plan_families(X, problem, options.effort, options.seed, job);
  const std::vector<FamilyFit> fits = fit_families(X, problem, plan, job);
  StackFit result = build_stack(make_calibrator(problem, fits, plan.combination, job), fits, rows,
                                costs, {}, job);

  auto model = std::make_shared<AutoModel>(Description(data, rows.labels()));
  model->stack = std::move(result.stack);
  keep_reference(model->stack, X, problem, rows, plan.ordered, job);
  for (std::size_t m = 0; m < fits.size(); ++m) {
    model->families.push_back({plan.families[m].name, result.errors[m], result.shares[m]});
  }
  return AutoProjectionClassifier(Classifier(model));
}

const std::vector<FamilyReport>& AutoProjectionClassifier::families() const {
  return static_cast<const detail::AutoModel&>(model()).families;
}

}  // namespace rpensemble
