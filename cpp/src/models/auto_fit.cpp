#include "models/auto_fit.hpp"

#include <algorithm>

#include "stack/reference_choice.hpp"

namespace rpensemble::detail {

Problem auto_problem(const DistinctRows& rows, const CrossValidation& cv, Key seed,
                     Index n_columns) {
  // With few rows the luck of one partition shows, so the folds are made twice.
  constexpr Index kMostRowsForRepeats = 300;
  Index repeats = rows.X().n_rows <= kMostRowsForRepeats ? 2 : 1;
  std::vector<Split> splits = rows.splits(cv, repeats, seed);
  // The families estimate plain probabilities; the costs multiply only the result.
  Problem problem(rows.labels(), rows.labels().costs({}), std::move(splits), repeats, seed);
  // The exact learners solve systems in the reference rows. That is cheap beside the products of
  // long rows, so wide data get more.
  choose_reference(problem, std::clamp<Index>(n_columns / 2, 500, 1000), seed);
  return problem;
}

AutoFit fit_auto(const MatrixView& X, const Problem& problem, const AutoProjectionOptions& options,
                 Job& job) {
  AutoFit fit = {plan_families(X, problem, options.effort, options.seed, job)};
  fit.fits = fit_families(X, problem, fit.plan, job);
  return fit;
}

}  // namespace rpensemble::detail
