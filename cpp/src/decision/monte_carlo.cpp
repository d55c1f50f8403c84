#include "decision/monte_carlo.hpp"

#include <cmath>

namespace rpensemble::detail {

double monte_carlo_error(const std::vector<double>& shares, const Rows& rows, const VoteRule& rule,
                         Index n_blocks) {
  const Index n_classes = std::ssize(rule.costs);
  std::vector<double> proba(n_classes);
  double total = 0;
  for (const Index row : rows) {
    const double* own = &shares[row * n_classes];
    rule.apply(own, proba.data());
    const Index leader = first_largest(proba);
    const double lead = proba[leader];
    proba[leader] = -1;
    const Index rival = first_largest(proba);
    // The log odds of the two, and its multinomial variance by the delta method.
    const double margin = std::log(lead / proba[rival]);
    const double up = rule.calibration.weights[0] / (own[leader] + rule.cushion);
    const double down = rule.calibration.weights[0] / (own[rival] + rule.cushion);
    const double variance = up * up * own[leader] + down * down * own[rival] -
                            std::pow(up * own[leader] - down * own[rival], 2);
    if (variance <= 0) continue;
    const double flip =
        std::erfc(margin / std::sqrt(2 * variance / static_cast<double>(n_blocks))) / 2;
    total += flip * (lead - proba[rival]);
  }
  return total / static_cast<double>(rows.size());
}

}  // namespace rpensemble::detail
