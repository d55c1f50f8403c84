// The stages of an AutoProjectionClassifier's fit.
#pragma once

#include "models/auto_catalogue.hpp"
#include "rpensemble/auto_projection.hpp"

namespace rpensemble::detail {

/// The exact learners solve systems in the reference rows. That is cheap beside the products of
/// long rows, so wide data get more.
inline Index count_reference_rows(Index n_columns) {
  return std::clamp<Index>(n_columns / 2, 500, 1000);
}

/// The folds and the reference rows, for a model that reads so many columns.
Problem auto_problem(const Study& study, const CrossValidation& cv, Key seed, Index n_columns);

struct AutoFit {
  [[nodiscard]] StackFit stack(const Problem& problem, const SharedResponse& response,
                               Job& job) const {
    return build_stack(Calibrator(problem, fits, plan.combination, job), fits, response, {}, job);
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
