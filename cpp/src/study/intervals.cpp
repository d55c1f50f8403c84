#include "study/intervals.hpp"

#include <unsupported/Eigen/SpecialFunctions>

#include "study/outcomes/classes.hpp"

namespace rpensemble {
namespace detail {
namespace {

/// Student's, with 2.5% above it.
double t_quantile(double degrees) {
  double low = 1.9;
  double high = 13;
  while (high - low > 1e-9) {
    const double t = (low + high) / 2;
    (Eigen::numext::betainc(degrees / 2, 0.5, degrees / (degrees + t * t)) > 0.05 ? low : high) = t;
  }
  return low;
}

Interval wilson(double share, double n, double z) {
  const double weight = z * z / n;
  const double half = std::sqrt(weight * share * (1 - share) + weight * weight / 4);
  return {share, std::clamp((share + weight / 2 - half) / (1 + weight), 0.0, share),
          std::clamp((share + weight / 2 + half) / (1 + weight), share, 1.0)};
}

}  // namespace

Intervals::Intervals(const Study& study)
    : study_(study),
      n_groups_(study.least_worth(numbers_below(study.n_rows()))),
      t_(t_quantile(std::max(n_groups_ - 1, 1.0))) {}

Interval Intervals::of_share(double share, double worth, double inflation) const {
  return wilson(share, worth / inflation, t_);
}

// On the log scale. The upper end allows for one more bad mistake than was seen, and the lower for
// what the fit to all the groups learns beyond a fold's.
Interval Intervals::of_loss(const Eigen::ArrayXd& losses) const {
  const double mean = losses.mean();
  Eigen::VectorXd totals = Eigen::VectorXd::Zero(study_.n_groups());
  for (Index row = 0; row < losses.size(); ++row)
    totals[study_.group_of(row)] += losses[row] - mean;
  const double error =
      std::sqrt(kRateInflation) * totals.norm() / static_cast<double>(losses.size());
  const double factor = std::exp(std::min(t_ * error / std::max(mean, 1e-12), 5.0));
  return {mean, mean / factor / (1 + 2 * t_ / n_groups_), mean * factor + t_ / n_groups_};
}

}  // namespace detail

std::vector<Interval> share_intervals(const std::vector<double>& shares,
                                      const std::vector<int>& groups) {
  using namespace detail;
  require(
      !groups.empty() && std::ranges::all_of(shares, [](double x) { return 0 <= x && x <= 1; }),
      "There are no rows, or a share is not from 0 to 1. Pass each row's group, and such shares.");
  const Study study(std::make_shared<Classes>(Levels(std::vector<int>(groups.size()), 1)), groups);
  const double n = study.least_worth(numbers_below(study.n_rows()));
  const Intervals intervals(study);
  return collect(shares, [&](double share) { return intervals.of_share(share, n); });
}

}  // namespace rpensemble
