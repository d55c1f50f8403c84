#include "models/auto_fit.hpp"

namespace rpensemble::detail {

Problem auto_problem(const Study& study, const CrossValidation& cv, Key seed, Index n_columns) {
  // With few rows the luck of one partition shows, so the folds are made twice.
  Problem problem(study, study.cross_fitting_splits(cv, study.n_rows() <= 300 ? 2 : 1, seed));
  problem.choose_reference(count_reference_rows(n_columns), seed);
  return problem;
}

AutoFit fit_auto(const MatrixView& X, const Problem& problem, const AutoProjectionOptions& options,
                 Job& job) {
  AutoFit fit = {plan_families(X, problem, options.effort, options.seed, job)};
  fit.plan.has_pilot = true;
  fit.fits = fit_families(X, problem, fit.plan, job);
  return fit;
}

}  // namespace rpensemble::detail
