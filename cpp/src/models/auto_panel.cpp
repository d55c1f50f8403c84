#include "inference/forward_selection.hpp"
#include "models/auto_fit.hpp"
#include "stack/driver.hpp"
#include "stack/importances.hpp"
#include "study/outcomes/classes.hpp"

namespace rpensemble::detail {
namespace {

struct Choice {
  Rows panel;
  DataTraits traits;
  /// If the panel is divided by its own depth: the places in it of columns that are exempt.
  std::optional<Rows> exempt;

  /// Of all the rows, of which no label matters here.
  AtOneDepth read(const MatrixView& X, Job& job) const {
    const OwnedMatrix columns = OwnedMatrix::of_columns(X, panel);
    FoundDepth found;
    if (exempt) found.depth.emplace(columns.view(), *exempt, kPoolsOfModel, job);
    if (found.depth && found.depth->columns().size() < 2) found = {};
    AtOneDepth table(columns.view(), std::move(found), job);
    if (!table.found.depth) table.storage = columns;
    return table;
  }
};

/// From a whole fit to some rows, and its importances.
Choice choose_panel(const MatrixView& X, const Study& study, const AutoProjectionOptions& options,
                    Job& job) {
  const Problem problem = auto_problem(study, {}, options.seed, X.n_columns);
  // A panel pays for its depth with columns, so a mere sign of one is not enough.
  AtOneDepth table = take_out_depth(X, study, options.seed, job);
  if (table.found.sign <= DepthSign::skewed || options.max_features == 1) table = {X, {}, job};
  const AutoFit fit = fit_auto(table, problem, options, job);
  Stack stack = fit.stack(problem, class_probabilities(problem.costs), job).stack;
  keep_reference(stack, table.X, problem, false, job);
  const std::vector<double> importances = column_importances(Predictor(std::move(stack), job), job);
  const std::optional<Depth>& depth = table.found.depth;
  Choice choice = {select_forward(table.X, study, numbers_below(X.n_rows), importances,
                                  options.max_features.value(), depth, job),
                   fit.plan.traits};
  if (depth) {
    choice.exempt = numbers_where(std::ssize(choice.panel), [&](Index i) {
      return std::ranges::binary_search(depth->exempt(), choice.panel[i]);
    });
  }
  return choice;
}

/// Held-out scores from the panel that `choose` gives for each split. The families are those that
/// suit every panel, by name.
std::map<std::string, FamilyFit> cross_fit_panels(const MatrixView& X, const Problem& problem,
                                                  const AutoProjectionOptions& options,
                                                  const DataTraits& traits,
                                                  const std::function<Choice(Index, Job&)>& choose,
                                                  Job& job) {
  std::map<std::string, FamilyFit> result;
  for (Index split = 0; split < problem.n_splits(); ++split) {
    Job part = job.part(1);
    const AtOneDepth columns = choose(split, part).read(X, part);
    Problem alone(problem.study, {problem.splits[split]});
    alone.reference = problem.reference;
    const Plan plan =
        plan_families(columns.X, alone, options.effort / static_cast<double>(problem.n_splits()),
                      derive(options.seed, Stream::panel, split), part, traits);
    const std::vector<FamilyFit> fits = fit_families(columns.X, alone, plan, part);
    const Rows& test = problem.splits[split].test;
    std::map<std::string, FamilyFit> earlier = std::exchange(result, {});
    for (std::size_t m = 0; m < fits.size(); ++m) {
      if (split == 0) earlier[plan.families[m].name] = {{fits[m].scorer, HeldOut(problem)}};
      if (auto known = earlier.extract(plan.families[m].name))
        result.insert(std::move(known))
            .position->second.held_out.add(test, fits[m].held_out.scores(test));
    }
  }
  return result;
}

}  // namespace

AutoFit fit_panel(const MatrixView& given, const Problem& problem,
                  const AutoProjectionOptions& options, Job& job) {
  std::optional<OwnedMatrix> thinned;
  if (const auto table = take_out_depth(given, problem.study, options.seed, job);
      !table.shares_kept.empty())
    thinned = thin_rows(given, table.found.depth.value().exempt(), table.shares_kept, job);
  const MatrixView X = thinned ? thinned->view() : given;
  job.plan(problem.n_splits() + 1);
  Job first = job.part(1);
  const Choice choice =
      choose_panel(X, problem.study.subset(numbers_below(X.n_rows)), options, first);
  const AtOneDepth columns = choice.read(X, first);
  AutoFit fit = {
      plan_families(columns.X, problem, options.effort, options.seed, first, choice.traits)};
  fit.panel = choice.panel;
  fit.panel_rows = columns.storage;
  fit.plan.depth = columns.found.depth;
  fit.fits = fit_families(columns.X, problem, fit.plan, first);
  if (!problem.cross_fitted()) return fit;

  const auto choose = [&](Index split, Job& part) {
    const Rows& train = problem.splits[split].train;
    return choose_panel(OwnedMatrix(X, train).view(), problem.study.subset(train), options, part);
  };
  auto by_name = cross_fit_panels(X, problem, options, fit.plan.traits, choose, job);
  for (Index m = std::ssize(fit.fits); m-- > 0;) {
    if (const auto found = by_name.extract(fit.plan.families[m].name)) {
      fit.fits[m].held_out = std::move(found.mapped().held_out);
    } else {
      fit.fits.erase(fit.fits.begin() + m);
      fit.plan.families.erase(fit.plan.families.begin() + m);
    }
  }
  require(!fit.fits.empty(),
          "The best columns are constant in some folds, and vary only in their gaps in others. "
          "Raise max_features, or add rows.");
  return fit;
}

std::vector<double> score_labelings_by_panels(const MatrixView& X,
                                              const std::vector<Problem>& problems,
                                              const AutoProjectionOptions& options, Job& job) {
  const AutoPlan plan = plan_families(X, problems[0], options.effort, options.seed, job);
  const Features features(X, plan.transforms[0], job);
  std::vector<double> strengths(problems.size());
  job.plan(std::ssize(problems) * problems[0].n_splits());
  job.for_each(std::ssize(problems), Threads::all, [&](Index i, Index) {
    const Problem& problem = problems[i];
    const TrainingSet set(features, problem);
    const auto choose = [&](Index split, Job& part) {
      std::vector<double> merits = set.screen(Screening::means_and_variances, 1, split, part);
      for (double& merit : merits) merit += 1e-9;
      std::vector<double> by_column(X.n_columns);
      features.transform()->scaler->add_by_column(merits, by_column);
      return Choice{select_forward(X, problem.study, problem.splits[split].train, by_column,
                                   options.max_features.value(), {}, part),
                    plan.traits};
    };
    std::vector<FamilyFit> fits;
    for (auto& [name, fit] : cross_fit_panels(X, problem, options, plan.traits, choose, job))
      fits.push_back(std::move(fit));
    if (problem.cross_fitted() && !fits.empty())
      strengths[i] = Calibrator(problem, fits, Combination::best, job).gain(job);
  });
  return strengths;
}

}  // namespace rpensemble::detail
