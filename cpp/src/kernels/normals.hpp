// Standard normal draws, one independent stream in each lane. Saved models regenerate their
// projections with this, so it is part of the file format.
#pragma once

#include "kernels/elementary.hpp"

namespace rpensemble::kernels {
namespace {

/// xoshiro128+ (Blackman and Vigna, 2021). Its lowest four bits are weak, and go unused.
struct Xoshiro {
  Words a, b, c, d;

  RP_INLINE Words next() {
    const Words result = a + d;
    const Words shifted = b << 9;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = (d << 11) | (d >> 21);
    return result;
  }
};

/// Box and Muller's method, with an angle in a half turn and a signed radius.
void draw_normals(std::uint32_t* state, Index count, float* out) {
  auto generator = load<Xoshiro>(state);
  // The radii go first, for a group of pairs: two short dependency chains overlap better than one
  // long one.
  constexpr Index kGroup = 64;
  auto* pairs = reinterpret_cast<Floats*>(out);
  for (Index first = 0; first < count; first += kGroup) {
    const Index end = min(count, first + kGroup);
    for (Index i = first; i < end; i += 2) {
      const Words bits = generator.next();
      const Floats uniform = fma(__builtin_convertvector(bits_as<Ints>(bits >> 8), Floats),
                                 splat<Floats>(0x1p-24), splat<Floats>(0x1p-25));
      pairs[i] = bits_as<Floats>((bits_as<Words>(log(uniform)) & 0x7fffffffU) |
                                 ((bits << 24) & 0x80000000U));
      pairs[i + 1] = __builtin_convertvector(bits_as<Ints>(generator.next()), Floats);
    }
    for (Index i = first; i < end; i += 2) {
      const Words sign = bits_as<Words>(pairs[i]) & 0x80000000U;
      const Floats half_square = bits_as<Floats>(bits_as<Words>(pairs[i]) ^ sign);
      const Floats radius = bits_as<Floats>(bits_as<Words>(sqrt(half_square + half_square)) | sign);
      const Floats angle = pairs[i + 1] * splat<Floats>(3.141592653589793 * 0x1p-32);
      const Floats square = -angle * angle;
      pairs[i] = radius * factorial_series<0, 2, 6>(square);
      pairs[i + 1] = radius * angle * factorial_series<1, 2, 5>(square);
    }
  }
  store(state, generator);
}

}  // namespace
}  // namespace rpensemble::kernels
