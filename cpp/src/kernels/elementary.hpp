// Logarithm and exponential in lanes, from their series.
#pragma once

#include "kernels/lanes.hpp"

namespace rpensemble::kernels {
namespace {

constexpr double kLog2 = 0.6931471805599453;

constexpr double inverse_factorial(int n) { return n < 2 ? 1 : inverse_factorial(n - 1) / n; }

/// The sum of x^i / (First + i * Step)! for i < Terms.
template <int First, int Step, int Terms, class V>
RP_INLINE V factorial_series(V x) {
  constexpr double kCoefficient = inverse_factorial(First);
  if constexpr (Terms == 1) {
    return splat<V>(kCoefficient);
  } else {
    return fma(factorial_series<First + Step, Step, Terms - 1>(x), x, splat<V>(kCoefficient));
  }
}

/// For positive, normal x. With x = 2^e m and m near 1, log m = 2 atanh((m - 1) / (m + 1)).
template <class V>
RP_INLINE V log(V x) {
  using Bits = Traits<V>::Bits;
  constexpr int kMantissa = Traits<V>::kMantissa;
  constexpr int kTerms = kIsDouble<V> ? 7 : 4;
  const Bits one = bits_as<Bits>(splat<V>(1));
  const Bits exponent =
      (bits_as<Bits>(x) + (one - bits_as<Bits>(splat<V>(0.7071067811865476)))) >> kMantissa;
  const V m = bits_as<V>(bits_as<Bits>(x) - (exponent << kMantissa) + one);
  // An integer in the low bits of 2^mantissa is that much above it.
  const V big = splat<V>(1LL << kMantissa);
  const V e = bits_as<V>(exponent | bits_as<Bits>(big)) - (big + Traits<V>::kBias);
  const V s = (m - 1) / (m + 1);
  V series = splat<V>(2.0 / (2 * kTerms - 1));
  RP_UNROLL
  for (int i = kTerms - 2; i >= 0; --i) series = fma(series, s * s, splat<V>(2.0 / (2 * i + 1)));
  return fma(e, splat<V>(kLog2), s * series);
}

/// For x <= 0. The result stops at exp(-60), which keeps denormal numbers out of later products.
template <class V>
RP_INLINE V exp(V x) {
  using Bits = Traits<V>::Bits;
  constexpr int kMantissa = Traits<V>::kMantissa;
  x = max(x, splat<V>(-60));
  const V big = splat<V>(3LL << (kMantissa - 1));
  const V rounded = fma(x, splat<V>(1 / kLog2), big);
  const V series =
      factorial_series<0, 1, kIsDouble<V> ? 11 : 7>(fma(rounded - big, splat<V>(-kLog2), x));
  return bits_as<V>(bits_as<Bits>(series) + (bits_as<Bits>(rounded) << kMantissa));
}

}  // namespace
}  // namespace rpensemble::kernels
