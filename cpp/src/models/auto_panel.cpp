#include "models/auto_panel.hpp"

#include <algorithm>

#include "inference/forward_selection.hpp"
#include "stack/importances.hpp"
#include "stack/reference_choice.hpp"

namespace rpensemble::detail {
namespace {

struct Choice {
  Rows panel;
  DataTraits traits;
};

/// From a whole fit to some rows, and its importances.
Choice choose_panel(const MatrixView& X, const Labels& labels, const AutoProjectionOptions& options,
                    Job& job) {
  const DistinctRows rows(X, labels, job);
  const Problem problem = auto_problem(rows, {}, options.seed, X.n_columns);
  const AutoFit fit = fit_auto(rows.X(), problem, options, job);
  Stack stack = fit.stack(problem, rows, problem.costs, job).stack;
  keep_reference(stack, rows.X(), problem, rows, false, job);
  const std::vector<double> importances = column_importances(Predictor(std::move(stack), job), job);
  return {select_forward(X, labels, importances, options.max_features.value(), job),
          fit.plan.traits};
}

/// Adds one split's held-out scores to the families, from a panel chosen without its test rows.
/// Returns false for each family that this panel does not suit.
std::vector<bool> score_split(const MatrixView& X, const Problem& problem, Index split,
                              const AutoProjectionOptions& options, AutoFit& whole, Job& job) {
  const Rows& train = problem.splits[split].train;
  const Rows panel =
      choose_panel(OwnedMatrix(X, train).view(), Labels(problem.labels, train), options, job).panel;
  const OwnedMatrix columns = OwnedMatrix::of_columns(X, panel);
  Problem alone(problem.labels, problem.costs);
  alone.splits = {problem.splits[split]};
  alone.reference = problem.reference;
  AutoPlan plan =
      plan_families(columns.view(), alone, options.effort / static_cast<double>(problem.n_splits()),
                    derive(options.seed, Stream::panel, split), job, whole.plan.traits);
  for (Family& family : plan.families) family.race_cost = 0;
  const std::vector<FamilyFit> fits = fit_families(columns.view(), alone, plan, job);

  std::vector<bool> suited;
  std::vector<double> scores(problem.n_classes());
  for (std::size_t m = 0; m < whole.fits.size(); ++m) {
    const auto own = std::ranges::find(plan.families, whole.plan.families[m].name, &Family::name);
    suited.push_back(own != plan.families.end());
    if (!suited.back()) continue;
    for (const Index row : problem.splits[split].test) {
      for (const int half : {0, 1}) {
        fits[own - plan.families.begin()].held_out.half_mean(row, half, scores.data());
        whole.fits[m].held_out.add(split, half, row, scores.data(), 1);
      }
    }
  }
  return suited;
}

}  // namespace

AutoFit fit_panel(const MatrixView& X, const Problem& problem, const AutoProjectionOptions& options,
                  Job& job) {
  job.plan(problem.n_splits() + 1);
  Job first = job.part(1);
  auto [panel, traits] = choose_panel(X, problem.labels, options, first);
  traits.ordered = false;
  const OwnedMatrix columns = OwnedMatrix::of_columns(X, panel);
  AutoFit fit = {
      plan_families(columns.view(), problem, options.effort, options.seed, first, traits),
      {},
      std::move(panel)};
  for (Family& family : fit.plan.families) family.race_cost = 0;
  fit.fits = fit_families(columns.view(), problem, fit.plan, first);
  if (!problem.cross_fitted()) return fit;

  for (FamilyFit& family : fit.fits) family.held_out = HeldOut(problem);
  for (Index split = 0; split < problem.n_splits(); ++split) {
    Job part = job.part(1);
    const std::vector<bool> suited = score_split(X, problem, split, options, fit, part);
    require(std::ranges::count(suited, true) > 0,
            "The best columns are constant in some folds, and vary only in their gaps in others. "
            "Raise max_features, or add rows.");
    for (Index m = std::ssize(suited); m-- > 0;) {
      if (suited[m]) continue;
      fit.fits.erase(fit.fits.begin() + m);
      fit.plan.families.erase(fit.plan.families.begin() + m);
    }
  }
  return fit;
}

}  // namespace rpensemble::detail
