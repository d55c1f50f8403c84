// Whether Auto divides the rows by their depths.
#include "inference/f_tests.hpp"
#include "inference/labelings.hpp"
#include "models/auto_fit.hpp"

namespace rpensemble::detail {
namespace {

/// The depth is a suspect if it differs between the levels at this p-value. It is kept if a short
/// fit then gains so much log likelihood for each row.
constexpr double kSuspect = 0.001;
constexpr double kLeastGain = 0.05;

}  // namespace

AtOneDepth take_out_depth(const MatrixView& X, const Study& study, Key seed, Job& job) {
  AtOneDepth table(X, find_depth(X, study.levels().of_row, kPoolsOfModel, job), job);
  const std::optional<Depth>& depth = table.found.depth;
  if (!depth || table.found.sign >= DepthSign::intensities) return table;
  const Contrasts contrasts(study);
  const auto logs =
      collect(numbers_below(X.n_rows), [&](Index row) { return std::log(depth->of(X, row)); });
  if (f_test(contrasts.fit(logs), contrasts.count()) > kSuspect) return table;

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
  return strength_of(X) > strength_of(table.X) + kLeastGain ? AtOneDepth(X, {table.found.sign}, job)
                                                            : table;
}

}  // namespace rpensemble::detail
