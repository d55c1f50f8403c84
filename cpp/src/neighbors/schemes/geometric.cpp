// The limit of both bagged schemes: w_i is proportional to (1 - q)^(i - 1).
#include "neighbors/scheme.hpp"

namespace rpensemble::detail {
namespace {

std::vector<double> geometric_weights(const SchemeSize& size) {
  const double share = resample_share(size);
  std::vector<double> result(share < 1 ? resample_reach(size, share) : 1, 1.0);
  for (Index i = 1; i < std::ssize(result); ++i) result[i] = result[i - 1] * (1 - share);
  return result;
}

}  // namespace

extern const Scheme kGeometric = {"geometric", geometric_weights};

}  // namespace rpensemble::detail
