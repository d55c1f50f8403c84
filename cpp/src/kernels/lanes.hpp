// The vector types, and the few operations that differ between instruction sets.
#pragma once

#include <cstdint>

#include "kernels/table.hpp"

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define RP_INLINE inline __attribute__((always_inline))
#define RP_UNROLL _Pragma("GCC unroll 64")

namespace rpensemble::kernels {
namespace {

#if defined(__AVX512F__)
constexpr int kBytes = 64;
#define RP_X86(operation) _mm512_##operation
#elif defined(__AVX2__)
constexpr int kBytes = 32;
#define RP_X86(operation) _mm256_##operation
#else
constexpr int kBytes = 16;
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
constexpr int kRegisters = 32;
#else
constexpr int kRegisters = 16;
#endif

using Floats = float __attribute__((vector_size(kBytes)));
using Doubles = double __attribute__((vector_size(kBytes)));
using Ints = std::int32_t __attribute__((vector_size(kBytes)));
using Shorts = std::int16_t __attribute__((vector_size(kBytes)));
using Longs = std::int64_t __attribute__((vector_size(kBytes)));
using Words = std::uint32_t __attribute__((vector_size(kBytes)));
using LongWords = std::uint64_t __attribute__((vector_size(kBytes)));
using HalfFloats = float __attribute__((vector_size(kBytes / 2)));

constexpr Index kLanes = kBytes / sizeof(float);
constexpr Index kDoubleLanes = kBytes / sizeof(double);
constexpr double kInfinity = __builtin_inf();

template <class V>
struct Traits;
template <>
struct Traits<Floats> {
  using Scalar = float;
  using Bits = Words;
  static constexpr int kMantissa = 23;
  static constexpr int kBias = 127;
};
template <>
struct Traits<Doubles> {
  using Scalar = double;
  using Bits = LongWords;
  static constexpr int kMantissa = 52;
  static constexpr int kBias = 1023;
};

template <class V>
constexpr bool kIsDouble = sizeof(typename Traits<V>::Scalar) == sizeof(double);

template <class V, class Number>
RP_INLINE V splat(Number value) {
  return static_cast<Traits<V>::Scalar>(value) - V{};
}

template <class To, class From>
RP_INLINE To bits_as(From value) {
  return __builtin_bit_cast(To, value);
}

template <class V>
RP_INLINE V load(const void* source) {
  V value;
  __builtin_memcpy(&value, source, sizeof(V));
  return value;
}

template <class V>
RP_INLINE void store(void* target, V value) {
  __builtin_memcpy(target, &value, sizeof(V));
}

/// One entry of a matrix in lanes. Doubles cover half of its lanes, so they take two passes.
template <class V>
RP_INLINE V read(const float* entry) {
  if constexpr (!kIsDouble<V>) {
    return load<Floats>(entry);
  } else {
#ifdef RP_X86
    return RP_X86(cvtps_pd)(load<HalfFloats>(entry));  // GCC would convert in two halves
#else
    return __builtin_convertvector(load<HalfFloats>(entry), Doubles);
#endif
  }
}

RP_INLINE void write(float* entry, Floats value) { store(entry, value); }
RP_INLINE void write(float* entry, Doubles value) {
  store(entry, __builtin_convertvector(value, HalfFloats));
}

template <class T>
constexpr RP_INLINE T min(T a, T b) {
  return a < b ? a : b;
}

template <class T>
constexpr RP_INLINE T max(T a, T b) {
  return a > b ? a : b;
}

// a * b + c, fused where the processor can. The build forbids the compiler to fuse on its own, so
// that equal rows give equal results wherever they fall in a tile.
#ifdef RP_X86
RP_INLINE Floats fma(Floats a, Floats b, Floats c) { return RP_X86(fmadd_ps)(a, b, c); }
RP_INLINE Doubles fma(Doubles a, Doubles b, Doubles c) { return RP_X86(fmadd_pd)(a, b, c); }
#elif defined(__aarch64__)
RP_INLINE Floats fma(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
RP_INLINE Doubles fma(Doubles a, Doubles b, Doubles c) { return vfmaq_f64(c, a, b); }
#else
template <class V>
RP_INLINE V fma(V a, V b, V c) {
  return a * b + c;
}
#endif

template <class V>
RP_INLINE V sqrt(V x) {
  RP_UNROLL
  for (unsigned l = 0; l < sizeof(V) / sizeof(x[0]); ++l) {
    if constexpr (kIsDouble<V>) {
      x[l] = __builtin_sqrt(x[l]);
    } else {
      x[l] = __builtin_sqrtf(x[l]);
    }
  }
  return x;
}

/// One bit for each lane in which a <= b.
template <class V>
RP_INLINE unsigned at_most(V a, V b) {
#if defined(__AVX512F__)
  if constexpr (kIsDouble<V>) {
    return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ);
  } else {
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
  }
#elif defined(__AVX2__)
  if constexpr (kIsDouble<V>) {
    return _mm256_movemask_pd(bits_as<V>(a <= b));
  } else {
    return _mm256_movemask_ps(bits_as<V>(a <= b));
  }
#else
  const auto holds = a <= b;
  unsigned mask = 0;
  RP_UNROLL
  for (unsigned l = 0; l < sizeof(V) / sizeof(a[0]); ++l) mask |= holds[l] & (1U << l);
  return mask;
#endif
}

RP_INLINE bool any(Ints holds) {
  return at_most(holds != 0 ? Floats{} : 1 - Floats{}, Floats{}) != 0;
}

/// Moves the lanes in `mask` of two vectors to the front of two arrays.
/// It may write a whole vector.
RP_INLINE void compress(unsigned mask, Doubles values, Longs tags, double* value_out,
                        Index* tag_out) {
#if defined(__AVX512F__)
  store(value_out, _mm512_maskz_compress_pd(mask, values));
  store(tag_out, _mm512_maskz_compress_epi64(mask, bits_as<__m512i>(tags)));
#else
  Index count = 0;
  RP_UNROLL
  for (int l = 0; l < kDoubleLanes; ++l) {
    value_out[count] = values[l];
    tag_out[count] = tags[l];
    count += (mask >> l) & 1U;
  }
#endif
}

/// Fetches the cache lines of n values that will be needed soon.
template <class T>
RP_INLINE void prefetch(const T* values, Index n) {
  for (Index i = 0; i < n; i += 64 / sizeof(T)) __builtin_prefetch(values + i);
}

/// From so many rows on, a batch's data outgrow the caches.
constexpr Index kRowsWorthPrefetching = 4096;

RP_INLINE Index count_bits(unsigned mask) { return __builtin_popcount(mask); }
RP_INLINE Index first_bit(unsigned mask) { return __builtin_ctz(mask); }

template <int N>
struct Constant {
  static constexpr int kValue = N;
};

/// Calls body(Constant<n>) for a run-time n from 1 to Most, so that tiles can live in registers.
template <int Most, class Body>
RP_INLINE void with_constant(Index n, const Body& body) {
  if constexpr (Most > 1) {
    if (n < Most) {
      with_constant<Most - 1>(n, body);
      return;
    }
  }
  body(Constant<Most>{});
}

}  // namespace
}  // namespace rpensemble::kernels
