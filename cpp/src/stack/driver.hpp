// The fit of both ensemble classifiers: families are fitted, and their held-out scores calibrated.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stack/estimate.hpp"
#include "stack/stack.hpp"

namespace rpensemble::detail {

/// The share of its blocks that shows what an ensemble is worth.
constexpr double kTrialEffort = 0.25;

/// One for each family of the plan, in order.
std::vector<FamilyFit> fit_families(const MatrixView& X, const Problem& problem, const Plan& plan,
                                    Job& job);

Calibrator make_calibrator(const Problem& problem, const std::vector<FamilyFit>& fits,
                           Combination combination, Job& job);

struct StackFit {
  /// Without the families that are not worth their predictions.
  Stack stack;
  /// For every family: its share of the weight, and its cross-fitted error alone.
  std::vector<double> shares;
  std::vector<double> errors;
};

/// The costs multiply the probabilities. With `chosen`, that family alone is kept, but the error is
/// still estimated as if it had just been chosen.
StackFit build_stack(const Calibrator& calibrator, const std::vector<FamilyFit>& fits,
                     const DistinctRows& rows, const std::vector<double>& costs,
                     std::optional<Index> chosen, Job& job);

}  // namespace rpensemble::detail
