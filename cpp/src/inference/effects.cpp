#include <algorithm>
#include <cmath>

#include "data/column_summary.hpp"
#include "inference/signature.hpp"

namespace rpensemble::detail {
namespace {

/// From the median of absolute deviations. Where most are nearly 0, as in sparse counts, that would
/// make any shift look vast, so their mean sets a floor.
double robust_deviation(std::vector<double> sizes) {
  std::erase_if(sizes, [](double x) { return std::isnan(x); });
  if (sizes.empty()) return 0;
  as_array(sizes) = as_array(sizes).abs();
  const double middle = median(sizes);
  const auto end = sizes.end() - (middle > 0 ? std::ssize(sizes) / 10 : 0);
  std::ranges::nth_element(sizes, end - 1);
  return std::max(middle * (2 / kNormalQuartileRange),
                  (as_array(sizes).head(end - sizes.begin()) / (end - sizes.begin())).sum());
}

/// Takes from each set of rows its median.
void polish(std::vector<double>& values, const std::vector<Rows>& sets) {
  std::vector<double> own;
  for (const Rows& rows : sets) {
    own.clear();
    for (const Index row : rows) {
      if (!std::isnan(values[row])) own.push_back(values[row]);
    }
    const double middle = median(own);
    for (const Index row : rows) values[row] -= middle;
  }
}

}  // namespace

// Values are first pulled in to three deviations from a median polish of the blocks and levels.
Eigen::ArrayXd standardised_effects(std::vector<double> values, const Contrasts& contrasts) {
  const Index n_blocks = std::ssize(contrasts.blocks());
  std::vector<double> residuals = values;
  for (int sweep = n_blocks > 1 ? 3 : 1; sweep > 0; --sweep) {
    if (n_blocks > 1) polish(residuals, contrasts.blocks());
    polish(residuals, contrasts.rows_by_level());
  }
  const Index n_free = std::max<Index>(std::ssize(values) - n_blocks - contrasts.count(), 1);
  const double noise = robust_deviation(residuals) * std::sqrt(ratio(values.size(), n_free));
  for (std::size_t row = 0; row < values.size(); ++row) {
    const double kept = std::clamp(residuals[row], -3 * noise, 3 * noise);
    if (kept != residuals[row]) values[row] = values[row] - residuals[row] + kept;
  }
  const Eigen::ArrayXd effects = contrasts.effects(values);
  // Measured in no noise at all, a perfect marker's effect would be infinite.
  const double deviation = std::max(noise, effects.abs().maxCoeff<Eigen::PropagateNumbers>() / 25);
  return deviation > 0 ? (effects / deviation).eval() : (effects * 0).eval();
}

}  // namespace rpensemble::detail
