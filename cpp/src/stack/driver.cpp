#include "stack/driver.hpp"

#include <algorithm>

#include "stack/remote.hpp"
#include "support/votes.hpp"

namespace rpensemble::detail {
namespace {

constexpr double kMostEffort = 3;
/// A family is hopeless if it would count for less than this share of what the best one does.
constexpr double kHopeless = 0.02;
/// One with less than this share of the weight is not worth its predictions.
constexpr double kLeastShare = 0.01;

double cost_of(const Plan& plan, const Rows& families) {
  double sum = 0;
  for (const Index m : families) sum += plan.families[m].cost.search;
  return sum;
}

}  // namespace

std::vector<FamilyFit> fit_families(const MatrixView& X, const Problem& problem, const Plan& plan,
                                    Job& job) {
  std::vector<FamilyFit> fits(plan.families.size());
  const FamilyFitter fitter(X, problem, plan);
  const auto fit = [&](const Rows& families, double effort) {
    // The trials of one ensemble are few, and share out their blocks instead.
    if (job.execution().remote_search && plan.combination == Combination::weighted) {
      return fit_remotely(X, problem, plan, families, effort, fits, job);
    }
    fitter.fit(families, effort, fits, job);
  };
  const Rows all = numbers_below(std::ssize(fits));
  Rows searching = all;
  // A second stage is not worth transforming the rows again for.
  std::erase_if(searching, [&](Index m) {
    return plan.families[m].cost.search == 0 || !plan.has_pilot || !plan.fits_in_memory(X);
  });
  job.plan(std::ssize(all) + std::ssize(searching));
  fit(all, searching.empty() ? 1 : kPilotEffort);
  if (searching.empty()) return fits;

  // The hopeless stay in the stack with what they have shown, so the estimate of the error still
  // pays for passing them over.
  const double budget = cost_of(plan, searching);
  const Calibrator calibrator(problem, fits, plan.combination, job);
  const std::vector<double> shares = calibrator.plausibilities(calibrator.fit_alone(job));
  const double least = kHopeless * std::ranges::max(shares);
  job.advance(
      static_cast<Index>(std::erase_if(searching, [&](Index m) { return shares[m] < least; })));
  if (!searching.empty()) fit(searching, std::min(budget / cost_of(plan, searching), kMostEffort));
  return fits;
}

StackFit build_stack(const Calibrator& calibrator, const std::vector<FamilyFit>& fits,
                     const SharedResponse& response, std::optional<Index> chosen, Job& job) {
  const Calibration whole = calibrator.fit(calibrator.covered(), nullptr, job);
  const Coefficients kept = chosen ? calibrator.only(whole, *chosen) : whole.together;
  Estimate estimate = estimate_error(calibrator, whole, *response, job);

  StackFit result = {{.offsets = calibrator.offsets(kept),
                      .response = response,
                      .cross_fit = std::move(estimate.cross_fit)},
                     kept.weights,
                     estimate.family_errors};
  // Where nothing has any weight, the most plausible family is kept to say so.
  const bool weightless = std::ranges::max(kept.weights) == 0;
  if (weightless) result.shares[first_largest(calibrator.plausibilities(whole.alone))] = 1;
  normalise_votes(result.shares);
  double share_kept = 0;
  for (double& share : result.shares) share_kept += share = share < kLeastShare ? 0 : share;
  for (Index m = 0; m < std::ssize(fits); ++m) {
    if (result.shares[m] == 0) continue;
    result.shares[m] /= share_kept;
    result.stack.families.push_back(
        {fits[m].transform, fits[m].scorer, calibrator.links()[m], kept.weights[m] / share_kept});
  }
  return result;
}

}  // namespace rpensemble::detail
