#include "decision/threshold.hpp"

#include <algorithm>
#include <numeric>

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

std::vector<double> empirical_vote_weights(const std::vector<double>& shares, const Rows& rows,
                                           const Labels& labels, std::span<const double> costs) {
  const Index n_classes = labels.n_classes();
  std::vector<double> weights(n_classes, 1.0);
  // Class k against its best rival, in terms of its share of the votes of the two.
  const auto switches_of = [&](Index k) {
    std::vector<Switch> switches;
    std::vector<double> others(n_classes);
    for (const Index row : rows) {
      const double* own = &shares[row * n_classes];
      std::transform(own, own + n_classes, weights.begin(), others.begin(), std::multiplies());
      others[k] = -1;
      const Index rival = first_largest(others);
      const int truth = labels.y[row];
      const double change = (truth == k ? 1 : 0) - (truth == rival ? 1 : 0);
      switches.push_back({own[k] / (own[k] + others[rival]), change * costs[truth]});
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

}  // namespace rpensemble::detail
