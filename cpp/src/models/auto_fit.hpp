// The stages of an AutoProjectionClassifier's fit.
#pragma once

#include "data/thinning.hpp"
#include "models/data_traits.hpp"
#include "rpensemble/auto_projection.hpp"
#include "stack/driver.hpp"

namespace rpensemble::detail {

struct AutoPlan : Plan {
  DataTraits traits;
};

/// The families of an AutoProjectionClassifier that suit these rows, sized for them. No label's
/// value matters, only how many rows and classes there are. Given traits replace those of X.
AutoPlan plan_families(const MatrixView& X, const Problem& problem, double effort, Key seed,
                       Job& job, const std::optional<DataTraits>& traits = {});

/// The exact learners solve systems in the reference rows. That is cheap beside the products of
/// long rows, so wide data get more.
inline Index count_reference_rows(Index n_columns) {
  return std::clamp<Index>(n_columns / 2, 500, 1000);
}

/// The folds and the reference rows, for a model that reads so many columns.
Problem auto_problem(const Study& study, const CrossValidation& cv, Key seed, Index n_columns);

struct AutoFit {
  StackFit stack(const Problem& problem, const SharedResponse& response, Job& job) const {
    return build_stack(Calibrator(problem, fits, plan.combination, job), fits, response, {}, job);
  }

  AutoPlan plan;
  /// One for each family of the plan.
  std::vector<FamilyFit> fits;
  /// The columns that they read, ascending; empty for all.
  Rows panel;
  /// With a panel, the rows as they read them.
  OwnedMatrix panel_rows;
};

/// A model reads so many pools of a row for its depth.
constexpr Index kPoolsOfModel = 256;

/// A table as the families see it.
struct AtOneDepth {
  /// The table has to outlive it.
  AtOneDepth(const MatrixView& given, FoundDepth what, Job& job, std::vector<double> shares = {})
      : found(std::move(what)),
        shares_kept(std::move(shares)),
        storage(found.depth ? at_one_depth(given, *found.depth, shares_kept, job) : OwnedMatrix()),
        X(found.depth ? storage.view() : given) {}

  FoundDepth found;
  std::vector<double> shares_kept;
  OwnedMatrix storage;
  MatrixView X;
};

/// Divides counts and intensities by their depth, once the levels are equally deep. A table with a
/// weaker sign of one keeps it if it tells the levels apart clearly better than all the rest of a
/// row does.
AtOneDepth take_out_depth(const MatrixView& X, const Study& study, Key seed, Job& job);

AutoFit fit_auto(const AtOneDepth& table, const Problem& problem,
                 const AutoProjectionOptions& options, Job& job);

/// Chooses options.max_features columns, and fits the families to them. Their held-out scores come
/// from a panel that each split chooses anew, so the calibration and the estimate pay for that.
AutoFit fit_panel(const MatrixView& given, const Problem& problem,
                  const AutoProjectionOptions& options, Job& job);

/// As signal_strengths. A whole fit to choose each panel would be far too slow, so importances are
/// replaced by one-feature statistics.
std::vector<double> score_labelings_by_panels(const MatrixView& X,
                                              const std::vector<Problem>& problems,
                                              const AutoProjectionOptions& options, Job& job);

}  // namespace rpensemble::detail
