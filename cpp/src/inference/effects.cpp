#include <algorithm>
#include <cmath>

#include "data/column_summary.hpp"
#include "inference/signature.hpp"

namespace rpensemble::detail {
namespace {

/// From the median of absolute deviations. Where most are nearly 0, as in sparse counts, that would
/// make any shift look vast, so their mean sets a floor.
double robust_deviation(std::vector<double>& sizes) {
  const double middle = median(sizes);
  std::ranges::sort(sizes);
  const auto kept = std::span(sizes).first(sizes.size() - (middle > 0 ? sizes.size() / 10 : 0));
  double mean = 0;
  for (const double size : kept) mean += size / static_cast<double>(kept.size());
  return std::max(middle * (2 / kNormalQuartileRange), mean);
}

}  // namespace

// A class's centre is one step of Huber's estimate, from its median.
std::vector<double> class_shifts(std::vector<std::vector<double>>& by_class) {
  std::vector<double> centres;
  std::vector<double> sizes;
  for (std::vector<double>& values : by_class) {
    std::erase_if(values, [](double x) { return std::isnan(x); });
    centres.push_back(median(values));
    for (double& value : values) sizes.push_back(std::abs(value -= centres.back()));
  }
  double deviation = robust_deviation(sizes);
  double overall = 0;
  for (std::size_t k = 0; k < centres.size(); ++k) {
    const auto count = static_cast<double>(by_class[k].size());
    for (const double value : by_class[k])
      centres[k] += std::clamp(value, -2 * deviation, 2 * deviation) / count;
    overall += centres[k] * (count / static_cast<double>(sizes.size()));
  }
  for (std::size_t k = 0; k < centres.size(); ++k)
    centres[k] = by_class[k].empty() ? 0 : centres[k] - overall;
  // A feature that is constant within each class has only their distance to be measured in.
  if (deviation == 0) deviation = std::ranges::max(centres) - std::ranges::min(centres);
  for (double& centre : centres) centre = deviation > 0 ? centre / deviation : 0;
  return centres;
}

}  // namespace rpensemble::detail
