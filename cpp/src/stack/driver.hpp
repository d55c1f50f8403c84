// The fit of a stack: families are fitted, and their held-out scores calibrated.
#pragma once

#include <optional>
#include <vector>

#include "learners/problem.hpp"
#include "stack/estimate.hpp"
#include "stack/stack.hpp"

namespace rpensemble::detail {

/// The share of its search that shows what a family is worth.
constexpr double kPilotEffort = 0.25;

/// One for each family of the plan, in order.
std::vector<FamilyFit> fit_families(const MatrixView& X, const Problem& problem, const Plan& plan,
                                    Job& job);

struct StackFit {
  /// Without the families that are not worth their predictions.
  Stack stack;
  /// For every family: its share of the weight, and its cross-fitted error alone.
  std::vector<double> shares;
  std::vector<double> errors;
};

/// With `chosen`, that family alone is kept, but the error is
/// still estimated as if it had just been chosen.
StackFit build_stack(const Calibrator& calibrator, const std::vector<FamilyFit>& fits,
                     const SharedResponse& response, std::optional<Index> chosen, Job& job);

/// Sets stack.reference to the problem's reference rows, from X.
void keep_reference(Stack& stack, const MatrixView& X, const Problem& problem, bool ordered,
                    Job& job);

}  // namespace rpensemble::detail
