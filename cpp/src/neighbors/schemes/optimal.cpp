// The best non-negative weights (Samworth, 2012): w_i = 1 + d/2 - d a_i / (2 K^(2/d)) up to rank K,
// with a_i = i^(1 + 2/d) - (i - 1)^(1 + 2/d).
#include <algorithm>

#include "neighbors/scheme.hpp"

namespace rpensemble::detail {
namespace {

std::vector<double> optimal_weights(const SchemeSize& size) {
  const double d = size.d;
  const double ratio = std::pow(2 * (d + 4) / (d + 2), d / (d + 4));
  const Index reach = std::min(size.n, static_cast<Index>(ratio * static_cast<double>(size.k)));
  const auto scale = static_cast<double>(reach);
  std::vector<double> result(reach);
  double previous = 0;
  for (Index i = 0; i < reach; ++i) {
    const double power = std::pow(static_cast<double>(i + 1) / scale, 1 + 2 / d);
    result[i] = 1 + d / 2 - d / 2 * scale * (power - previous);
    previous = power;
  }
  return result;
}

}  // namespace

extern const Scheme kOptimal = {"optimal", optimal_weights};

}  // namespace rpensemble::detail
