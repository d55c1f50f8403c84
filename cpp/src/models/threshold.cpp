#include "models/threshold.hpp"

#include <algorithm>
#include <cmath>

#include "support/votes.hpp"

namespace rpensemble::detail {
namespace {

/// A row that gets one class once the threshold is below `share`, and another from there on.
struct Switch {
  double share;
  double added_cost;
};

struct Minimisers {
  double midpoint;
  /// The middle of the first interval that is best; the midpoint of all may lie between two.
  double safe;
};

/// Over thresholds in [0, 1].
Minimisers best_thresholds(std::vector<Switch> switches) {
  switches.push_back({0, 0});
  std::ranges::sort(switches, {}, &Switch::share);
  const Index n = std::ssize(switches);
  double cost = 0;
  double least = 1e300;
  double lowest = 0;
  Minimisers result = {};
  for (Index i = 0; i < n; ++i) {
    cost += switches[i].added_cost;
    const double next = i + 1 < n ? switches[i + 1].share : 1;
    if (i + 1 < n && next == switches[i].share) continue;
    if (cost < least - 1e-9) {
      least = cost;
      lowest = switches[i].share;
      result.safe = (lowest + next) / 2;
    }
    if (cost < least + 1e-9) result.midpoint = (lowest + next) / 2;
  }
  return result;
}

}  // namespace

std::vector<double> empirical_vote_weights(const HeldOut& votes, const Problem& problem) {
  const Index n_classes = problem.n_outputs();
  const Rows rows = votes.covered();
  const RowMatrix shares = votes.scores(rows);
  std::vector<double> weights(n_classes, 1.0);
  // Class k against its best rival, in terms of its share of the votes of the two.
  const auto switches_of = [&](Index k) {
    std::vector<Switch> switches;
    std::vector<double> others(n_classes);
    for (Index i = 0; i < shares.rows(); ++i) {
      const auto share = shares.row(i);
      std::transform(share.begin(), share.end(), weights.begin(), others.begin(),
                     std::multiplies());
      others[k] = -1;
      const Index rival = first_largest(others);
      const int truth = problem.study.levels().of_row[rows[i]];
      const double change = (truth == k ? 1 : 0) - (truth == rival ? 1 : 0);
      switches.push_back({share[k] / (share[k] + others[rival]), change * problem.costs[truth]});
    }
    return switches;
  };
  if (n_classes == 2) {
    const double threshold = best_thresholds(switches_of(1)).midpoint;
    return {threshold, 1 - threshold};
  }
  constexpr int kSweeps = 3;
  for (Index step = 0; step < kSweeps * n_classes; ++step) {
    const double threshold =
        std::clamp(best_thresholds(switches_of(step % n_classes)).safe, 1e-6, 1 - 1e-6);
    weights[step % n_classes] = (1 - threshold) / threshold;
  }
  normalise_votes(weights);
  return weights;
}

std::vector<double> vote_threshold(const Stack& stack) {
  std::vector<double> weights = stack.vote_weights;
  if (!weights.empty()) return weights.size() > 2 ? weights : std::vector{weights[0]};
  // The class with the largest weight x (share + pseudocount) is the most probable.
  const FittedFamily& family = stack.families[0];
  const Link& link = family.link;
  for (Index k = 0; k < stack.n_outputs(); ++k) {
    weights.push_back((stack.offsets[k] + stack.response->shift(k)) * link.scale / family.weight -
                      link.center[k]);
  }
  const double highest = std::ranges::max(weights);
  for (double& weight : weights) weight = std::exp(std::max(weight - highest, -20.0));
  normalise_votes(weights);
  if (weights.size() > 2) return weights;
  return {weights[0] + link.pseudocount * (weights[0] - weights[1])};
}

}  // namespace rpensemble::detail
