#include "projection/frame.hpp"

#include <cmath>
#include <vector>

namespace rpensemble::detail {

void Frame::embed(const float* points, Index width, float* out) const {
  const Index p = scaler.n_features();
  float* remainders = out + span.rank * width;
  std::copy_n(points, p * width, remainders);
  span.split(remainders, p, width, out);
  const Index kept = n_remainders();
  if (kept == p) return;

  const auto squared_lengths = [&](Index n) {
    std::vector<float> sums(width, 1e-20F);
    for (const float* row = remainders; row < remainders + n * width; row += width) {
      for (Index i = 0; i < width; ++i) sums[i] += row[i] * row[i];
    }
    return sums;
  };
  std::vector<float> factors = squared_lengths(p);
  for (Index f = kept; f < p; ++f) {
    float* target = remainders + f % kept * width;
    std::transform(target, target + width, remainders + f * width, target, std::plus());
  }
  std::ranges::transform(
      factors, squared_lengths(kept), factors.begin(),
      [](float whole, float folded) { return std::sqrt(whole) / std::sqrt(folded); });
  for (float* row = remainders; row < remainders + kept * width; row += width) {
    std::transform(row, row + width, factors.begin(), row, std::multiplies());
  }
}

}  // namespace rpensemble::detail
