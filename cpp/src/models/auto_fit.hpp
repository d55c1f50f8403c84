// The stages of an AutoProjectionClassifier's fit.
#pragma once

#include "models/auto_families.hpp"
#include "rpensemble/auto_projection.hpp"

namespace rpensemble::detail {

/// The folds and the reference rows, for a model that reads so many columns.
Problem auto_problem(const DistinctRows& rows, const CrossValidation& cv, Key seed,
                     Index n_columns);

struct AutoFit {
  [[nodiscard]] StackFit stack(const Problem& problem, const DistinctRows& rows,
                               const std::vector<double>& costs, Job& job) const {
    return build_stack(make_calibrator(problem, fits, plan.combination, job), fits, rows, costs, {},
                       job);
  }

  AutoPlan plan;
  /// One for each family of the plan.
  std::vector<FamilyFit> fits;
  /// The columns that they read, ascending; empty for all.
  Rows panel;
};

AutoFit fit_auto(const MatrixView& X, const Problem& problem, const AutoProjectionOptions& options,
                 Job& job);

}  // namespace rpensemble::detail
