// Whether Auto divides the rows by their depths.
#include "inference/labelings.hpp"
#include "inference/level_depths.hpp"
#include "models/auto_fit.hpp"

namespace rpensemble::detail {
namespace {

/// The depth is a suspect if it differs between the levels at this p-value. It is kept if a short
/// fit then gains so much log likelihood for each row.
constexpr double kSuspect = 0.001;
constexpr double kLeastGain = 0.05;

}  // namespace

AtOneDepth take_out_depth(const MatrixView& X, const Study& study, Key seed, Job& job) {
  FoundDepth found = find_depth(X, study.levels().of_row, kPoolsOfModel, job);
  if (!found.depth) return {X, {}, job};
  const Study design = study.with_variances_in(X, job);
  const Contrasts contrasts(design);
  const std::vector<double> depths = found.depth->of_all(X);
  if (found.sign >= DepthSign::intensities) {
    std::vector<double> shares = shares_to_keep(X, *found.depth, depths, contrasts);
    return {X, std::move(found), job, std::move(shares)};
  }
  AtOneDepth table(X, std::move(found), job);
  if (LevelDepths(depths, contrasts).p_value > kSuspect) return table;

  Problem problem(study, study.cross_fitting_splits({}, 1, seed));
  if (!problem.cross_fitted()) return table;
  problem.choose_reference(count_reference_rows(X.n_columns), seed);
  const auto strength_of = [&](const MatrixView& rows) {
    Job part = job.part(0);
    Plan plan = plan_families(rows, problem, kPilotEffort / 2, seed, part);
    // The families that search take most of the time, and the others see a level as well.
    plan.drop_searches();
    return score_labelings(rows, {problem}, plan, part)[0];
  };
  return strength_of(X) > strength_of(table.X) + kLeastGain ? AtOneDepth(X, {}, job) : table;
}

}  // namespace rpensemble::detail
