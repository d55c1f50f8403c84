// Keyed random streams. Saved models regenerate their projections from keys, so `derive` and
// `Random::bits` are part of the file format.
#pragma once

#include <cmath>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <utility>

#include "rpensemble/matrix_view.hpp"

namespace rpensemble::detail {

using Key = std::uint64_t;

/// SplitMix64 (Steele, Lea and Flood, 2014), with distributions that every platform shares.
class Random {
 public:
  explicit Random(Key key) : state_(key) {}

  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  /// In (0, 1).
  double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }

  Index below(Index end) { return static_cast<Index>(uniform() * static_cast<double>(end)); }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// Marsaglia and Tsang (2000), for at least 2 degrees of freedom. `x` is a standard normal
  /// draw, which nearly always is the only one needed.
  double chi_squared(Index degrees, double x) {
    const double d = static_cast<double>(degrees) / 2 - 1.0 / 3;
    for (;; x = normal()) {
      const double root = 1 + x / std::sqrt(9 * d);
      const double v = root * root * root;
      const double u = uniform();
      if (v > 0 &&
          (u < 1 - 0.0331 * x * x * x * x || std::log(u) < x * x / 2 + d * (1 - v + std::log(v)))) {
        return 2 * d * v;
      }
    }
  }

  template <class Range>
  void shuffle(Range& values) {
    for (Index i = std::ssize(values); i > 1; --i) std::swap(values[i - 1], values[below(i)]);
  }

 private:
  std::uint64_t state_;
};

/// The key of an independent stream for a path of numbers, such as (round, block, candidate).
template <class... Numbers>
Key derive(Key key, Numbers... path) {
  ((key = Random(Random(key).bits() ^ static_cast<Key>(path)).bits()), ...);
  return key;
}

/// The first number of a path: what the stream is for.
enum class Stream : std::uint8_t {
  folds,
  halves,
  subsample,
  blocks,
  features,
  leading,
  remainder,
  wishart,
  family,
  trimming,
  sketch,
  reference,
  permutations,
  panel,
  evaluation,
  thinning,
};

}  // namespace rpensemble::detail
