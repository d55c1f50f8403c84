#include "neighbors/scheme.hpp"

#include <algorithm>

#include "support/registry.hpp"

// clang-format off
#define RPENSEMBLE_SCHEMES(entry) \
  entry(Scheme, kOptimal) \
  entry(Scheme, kUniform) \
  entry(Scheme, kBagged) \
  entry(Scheme, kSubsampled) \
  entry(Scheme, kGeometric) \
  entry(Scheme, kHigherOrder)
// clang-format on

namespace rpensemble::detail {

RPENSEMBLE_REGISTRY(kSchemes, RPENSEMBLE_SCHEMES)

const Scheme& find_scheme(std::string_view name) { return find_named(kSchemes, "weights", name); }

double resample_share(const SchemeSize& size) {
  const double d = size.d;
  const double ratio = std::pow(2 * std::pow(std::tgamma(2 + 2 / d), 2), d / (d + 4));
  return std::min(1.0, ratio / static_cast<double>(size.k));
}

Index resample_rows(const SchemeSize& size) {
  return std::max<Index>(1, std::llround(resample_share(size) * static_cast<double>(size.n)));
}

Index resample_reach(const SchemeSize& size, double share) {
  return std::min(size.n, static_cast<Index>(std::ceil(std::log(1e12) / share)));
}

}  // namespace rpensemble::detail
