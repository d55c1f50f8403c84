#include "stack/monte_carlo.hpp"

#include <algorithm>
#include <cmath>

#include "stack/estimate.hpp"

namespace rpensemble::detail {

double monte_carlo_error(const Calibrator& calibrator, Index family, const HeldOut& votes,
                         Index n_blocks, Job& job) {
  const Index n_classes = calibrator.problem().n_classes();
  const Coefficients rule = calibrator.fit_alone(job)[family].coefficients;
  const Link& link = calibrator.links()[family];
  const double slope = rule.weights[0] / link.scale;
  const Rows& rows = calibrator.covered();
  std::vector<double> own(n_classes);
  std::vector<double> proba(n_classes);
  double total = 0;
  for (const Index row : rows) {
    votes.mean(row, own.data());
    for (Index k = 0; k < n_classes; ++k)
      proba[k] = rule.weights[0] * calibrator.evidence(row, family)[k] + rule.offsets[k];
    to_probabilities(proba, calibrator.problem().costs);
    const Index leader = first_largest(proba);
    const double lead = proba[leader];
    proba[leader] = -1;
    const Index rival = first_largest(proba);
    // The log odds of the two, and its multinomial variance by the delta method.
    const double margin = std::log(lead / proba[rival]);
    const double up = slope / (own[leader] + link.pseudocount);
    const double down = slope / (own[rival] + link.pseudocount);
    const double variance = up * up * own[leader] + down * down * own[rival] -
                            std::pow(up * own[leader] - down * own[rival], 2);
    if (variance <= 0) continue;
    const double flip =
        std::erfc(margin / std::sqrt(2 * variance / static_cast<double>(n_blocks))) / 2;
    total += flip * (lead - proba[rival]);
  }
  return total / static_cast<double>(std::max<std::size_t>(rows.size(), 1));
}

}  // namespace rpensemble::detail
