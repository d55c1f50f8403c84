// Branch-free sorting, and selection of each lane's smallest keys, by Batcher's odd-even networks.
#pragma once

#include "kernels/lanes.hpp"

namespace rpensemble::kernels {
namespace {

template <class V>
RP_INLINE void order_pair(V& low, V& high) {
  const V smaller = min(low, high);
  high = max(low, high);
  low = smaller;
}

/// Merges sorted runs of any lengths, whose keys lie Stride apart. The compiler drops the
/// comparisons that only unused outputs need.
template <int A, int B, int Stride = 1, class V>
RP_INLINE void merge_runs(const V* a, const V* b, V* out) {
  if constexpr (A == 0 || B == 0 || A + B == 2) {
    RP_UNROLL
    for (Index i = 0; i < A + B; ++i) out[i] = i < A ? a[i * Stride] : b[(i - A) * Stride];
    if constexpr (A == 1 && B == 1) order_pair(out[0], out[1]);
  } else {
    constexpr int kEven = (A + 1) / 2 + (B + 1) / 2;
    constexpr int kOdd = A / 2 + B / 2;
    V even[kEven];
    V odd[kOdd];
    merge_runs<(A + 1) / 2, (B + 1) / 2, 2 * Stride>(a, b, even);
    merge_runs<A / 2, B / 2, 2 * Stride>(A > 1 ? a + Stride : a, B > 1 ? b + Stride : b, odd);
    out[0] = even[0];
    RP_UNROLL
    for (Index i = 0; i < kOdd; ++i) {
      out[2 * i + 1] = odd[i];
      if (i + 1 < kEven) {
        out[2 * i + 2] = even[i + 1];
        order_pair(out[2 * i + 1], out[2 * i + 2]);
      }
    }
    if constexpr (kEven == kOdd + 2) out[A + B - 1] = even[kEven - 1];
  }
}

template <int N, Index Stride, class V>
RP_INLINE void sort_run(const V* keys, V* out) {
  if constexpr (N == 1) {
    out[0] = keys[0];
  } else {
    V halves[N];
    sort_run<N / 2, Stride>(keys, halves);
    sort_run<N - N / 2, Stride>(keys + N / 2 * Stride, halves + N / 2);
    merge_runs<N / 2, N - N / 2>(halves, halves + N / 2, out);
  }
}

/// Keys are taken in runs of this length.
constexpr int kRun = 8;

template <int Size, Index Stride, class V>
__attribute__((noinline)) void keep_smallest_in_registers(const V* keys, Index n, V* list) {
  V kept[Size];
  RP_UNROLL
  for (int i = 0; i < Size; ++i) kept[i] = list[i];
  for (Index first = 0; first < n; first += kRun) {
    V run[kRun];
    V merged[Size + kRun];
    sort_run<kRun, Stride>(keys + first * Stride, run);
    merge_runs<Size, min(Size, kRun)>(kept, run, merged);
    RP_UNROLL
    for (int i = 0; i < Size; ++i) kept[i] = merged[i];
  }
  RP_UNROLL
  for (int i = 0; i < Size; ++i) list[i] = kept[i];
}

/// The length of the list that holds at least `needed` keys. 13 and 26 serve the default k.
constexpr Index list_size(Index needed) {
  if (needed <= 8) return needed <= 4 ? 4 : 8;
  if (needed <= 26) return needed <= 13 ? 13 : 26;
  return (needed + kRun - 1) / kRun * kRun;
}

/// Updates a sorted list, of a length from list_size, with n more keys, padded to a whole run.
template <Index Stride = 1, class V>
void keep_smallest(const V* keys, Index n, V* list, Index size) {
  switch (size) {
    case 4:
      return keep_smallest_in_registers<4, Stride>(keys, n, list);
    case 8:
      return keep_smallest_in_registers<8, Stride>(keys, n, list);
    case 13:
      return keep_smallest_in_registers<13, Stride>(keys, n, list);
    case 26:
      return keep_smallest_in_registers<26, Stride>(keys, n, list);
    default:
      break;
  }
  for (Index first = 0; first < n; first += kRun) {
    V carried[kRun];
    sort_run<kRun, Stride>(keys + first * Stride, carried);
    for (V* part = list; part < list + size; part += kRun) {
      V merged[2 * kRun];
      merge_runs<kRun, kRun>(part, carried, merged);
      RP_UNROLL
      for (int i = 0; i < kRun; ++i) {
        part[i] = merged[i];
        carried[i] = merged[kRun + i];
      }
    }
  }
}

/// Batcher's merge exchange, which suits any number of rows (Knuth, section 5.2.2).
void sort_columns(double* values, Index n_rows) {
  constexpr Index kVectors = kSortedColumns / kDoubleLanes;
  auto* rows = reinterpret_cast<Doubles*>(values);
  Index top = 1;
  while (2 * top < n_rows) top *= 2;
  for (Index p = top; p > 0; p /= 2) {
    for (Index q = top, first = 0, gap = p; gap > 0; gap = q - p, q /= 2, first = p) {
      // Every i whose bit p is that of `first`.
      for (Index i = first; i + gap < n_rows; i = (((i | p) + 1) & ~p) | first) {
        RP_UNROLL
        for (Index v = 0; v < kVectors; ++v) {
          const Doubles low = rows[i * kVectors + v];
          const Doubles high = rows[(i + gap) * kVectors + v];
          rows[i * kVectors + v] = min(low, high);
          rows[(i + gap) * kVectors + v] = max(high, low);
        }
      }
    }
  }
}

}  // namespace
}  // namespace rpensemble::kernels
