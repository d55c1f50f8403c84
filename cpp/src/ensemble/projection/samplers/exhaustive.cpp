// Every set of d features, dealt out to the blocks of a fold in turn.
#include <algorithm>
#include <iomanip>

#include "ensemble/projection/sampler.hpp"
#include "support/buffer.hpp"
#include "support/check.hpp"

namespace rpensemble::detail {
namespace {

Shape exhaustive_shape(Index d, Index /*n_active*/) { return {.d = d, .support = d}; }

constexpr Index kMostSubsets = 100'000'000;

/// Exact while the result times k is below 2^53, since every partial result is whole.
double binomial(Index n, Index k) {
  if (k > n) return 0;
  double result = 1;
  for (Index i = 0; i < std::min(k, n - k); ++i) {
    result = result * static_cast<double>(n - i) / static_cast<double>(i + 1);
  }
  return result;
}

/// No more blocks than can be filled: a block of one would let the worst subset vote.
Blocks enumerate(Blocks asked, Index d, Index n_features) {
  const double count = binomial(n_features, d);
  require(count <= kMostSubsets, "An exhaustive search for ", d, " of ", n_features,
          " features has ", std::setprecision(15), count, " subsets, but the limit is ",
          kMostSubsets, ". Lower n_components, or use projection='axis' with n_rounds.");
  const auto subsets = static_cast<Index>(count);
  const Index n_blocks = std::clamp<Index>(subsets / asked.size, 1, asked.count);
  return {n_blocks, ceil_div(subsets, n_blocks)};
}

/// The subset whose features c_1 < ... < c_d have the sum of C(c_i, i) equal to its number.
void choose(const Place& place, const FeatureDistribution& distribution,
            std::span<std::int32_t> features) {
  Index end = distribution.n_features;
  const auto subsets = static_cast<Index>(binomial(end, std::ssize(features)));
  auto number = static_cast<double>((place.candidate * place.n_blocks + place.block) % subsets);
  for (Index i = std::ssize(features); i > 0; --i) {
    Index low = i - 1;
    while (end - low > 1) {
      const Index middle = (low + end) / 2;
      (binomial(middle, i) <= number ? low : end) = middle;
    }
    features[i - 1] = static_cast<std::int32_t>(low);
    number -= binomial(low, i);
    end = low;
  }
}

}  // namespace

extern const Sampler kExhaustive = {"exhaustive", exhaustive_shape, choose, enumerate};

}  // namespace rpensemble::detail
