// Transposes: of rows into columns, and of columns into lanes for axis projections.
#pragma once

#include "kernels/lanes.hpp"

namespace rpensemble::kernels {
namespace {

/// Interleaves the lower (Half = 0) or upper halves of two vectors.
template <int Half, int... Lane>
RP_INLINE Floats interleave(Floats a, Floats b) {
  if constexpr (sizeof...(Lane) == kLanes) {
    return __builtin_shufflevector(a, b, (Half * kLanes / 2 + Lane / 2 + Lane % 2 * kLanes)...);
  } else {
    return interleave<Half, Lane..., sizeof...(Lane)>(a, b);
  }
}

/// log2(lanes) perfect shuffles transpose a square.
RP_INLINE void transpose(Floats (&square)[kLanes]) {
  RP_UNROLL
  for (int size = 1; size < kLanes; size *= 2) {
    Floats shuffled[kLanes];
    RP_UNROLL
    for (Index i = 0; i < kLanes / 2; ++i) {
      shuffled[2 * i] = interleave<0>(square[i], square[i + kLanes / 2]);
      shuffled[2 * i + 1] = interleave<1>(square[i], square[i + kLanes / 2]);
    }
    RP_UNROLL
    for (int i = 0; i < kLanes; ++i) square[i] = shuffled[i];
  }
}

void transpose_rows(const float* in, Index in_stride, Index n_rows, Index n_columns, float* out,
                    Index out_stride) {
  // Strips of kMaxLanes rows write whole cache lines.
  for (Index strip = 0; strip < n_rows; strip += 4 * kMaxLanes) {
    const Index end = min(n_rows, strip + 4 * kMaxLanes);
    Index j = 0;
    for (; j + kLanes <= n_columns; j += kLanes) {
      for (Index row = strip; row < end || row % kMaxLanes != 0; row += kLanes) {
        Floats square[kLanes];
        RP_UNROLL
        for (int r = 0; r < kLanes; ++r) {
          square[r] = row + r < end ? load<Floats>(in + (row + r) * in_stride + j) : Floats{};
        }
        transpose(square);
        RP_UNROLL
        for (int l = 0; l < kLanes; ++l) store(out + (j + l) * out_stride + row, square[l]);
      }
    }
    for (; j < n_columns; ++j) {
      for (Index row = strip; row < end || row % kMaxLanes != 0; ++row) {
        out[j * out_stride + row] = row < end ? in[row * in_stride + j] : 0;
      }
    }
  }
}

void gather(const float* const* columns, Index d, Index n, const std::int32_t* positions,
            float* z) {
  constexpr Index kRowBlock = 128;
  for (Index block = 0; block < n; block += kRowBlock) {
    for (Index j = 0; j < d; ++j) {
      for (Index row = block; row < min(n, block + kRowBlock); row += kLanes) {
        Floats square[kLanes];
        RP_UNROLL
        for (int l = 0; l < kLanes; ++l) square[l] = load<Floats>(columns[j * kLanes + l] + row);
        transpose(square);
        RP_UNROLL
        for (int r = 0; r < kLanes; ++r) {
          if (row + r < n) {
            const Index position = positions != nullptr ? positions[row + r] : row + r;
            write(z + (position * d + j) * kLanes, square[r]);
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace rpensemble::kernels
