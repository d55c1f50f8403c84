// The 1-nearest-neighbour vote over all resamples of m rows with replacement:
// w_i = (1 - (i - 1) / n)^m - (1 - i / n)^m.
#include "neighbors/scheme.hpp"

namespace rpensemble::detail {
namespace {

std::vector<double> bagged_weights(const SchemeSize& size) {
  const auto n = static_cast<double>(size.n);
  const auto m = static_cast<double>(resample_rows(size));
  const auto none_nearer = [&](Index rank) {
    return std::exp(m * std::log1p(-static_cast<double>(rank) / n));
  };
  std::vector<double> result(resample_reach(size, m / n));
  for (Index i = 0; i < std::ssize(result); ++i) result[i] = none_nearer(i) - none_nearer(i + 1);
  return result;
}

}  // namespace

extern const Scheme kBagged = {"bagged", bagged_weights};

}  // namespace rpensemble::detail
