// The 1-nearest-neighbour vote over all subsets of m rows: w_i = C(n - i, m - 1) / C(n, m).
#include <algorithm>

#include "neighbors/scheme.hpp"

namespace rpensemble::detail {
namespace {

std::vector<double> subsampled_weights(const SchemeSize& size) {
  const Index n = size.n;
  const Index m = resample_rows(size);
  const double share = ratio(m, n);
  std::vector<double> result(std::min(n - m + 1, resample_reach(size, share)), share);
  for (Index i = 1; i < std::ssize(result); ++i) {
    result[i] = result[i - 1] * static_cast<double>(n - i - m + 1) / static_cast<double>(n - i);
  }
  return result;
}

}  // namespace

extern const Scheme kSubsampled = {"subsampled", subsampled_weights};

}  // namespace rpensemble::detail
