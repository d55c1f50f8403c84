// The matrix product. With projections in the lanes of B, it is the projection kernel.
#pragma once

#include "kernels/lanes.hpp"

namespace rpensemble::kernels {
namespace {

constexpr int kWidestTile = kRegisters == 32 ? 5 : 3;
constexpr int tile_rows(int width) {
  const int rows = (kRegisters - 1 - width) / width;
  return rows < 8 ? rows : 8;
}

/// Rows [row, row + Rows) of C, Width vectors from `column` on, over depths [begin, end).
template <class V, int Rows, int Width, class T>
RP_INLINE void product_tile(const Product<T>& job, Index row, Index column, Index begin,
                            Index end) {
  constexpr Index kStep = sizeof(V) / sizeof(T);
  const T* a[Rows];
  T* c[Rows];
  V sums[Rows][Width];
  Index deepest = job.a_depths != nullptr ? 0 : end;
  const bool resume = job.accumulate || begin > 0;
  RP_UNROLL
  for (int r = 0; r < Rows; ++r) {
    // A tile past the end repeats the last row.
    const Index target = min(row + r, job.rows - 1);
    const Index source = job.a_rows != nullptr ? job.a_rows[target] : target;
    if (job.a_depths != nullptr) deepest = max<Index>(deepest, job.a_depths[source]);
    a[r] = job.a + source * job.a_row_stride;
    c[r] = job.c + target * job.c_stride + column;
    RP_UNROLL
    for (int w = 0; w < Width; ++w) sums[r][w] = resume ? load<V>(c[r] + w * kStep) : V{};
  }
  const Index step = job.a_column_stride;
  const Index b_stride = job.b_stride;
  const T* b = job.b + begin * b_stride + column;
  for (Index k = begin * step, stop = min(end, deepest) * step; k < stop;
       k += step, b += b_stride) {
    V factors[Width];
    RP_UNROLL
    for (int w = 0; w < Width; ++w) factors[w] = load<V>(b + w * kStep);
    RP_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const V value = splat<V>(a[r][k]);
      RP_UNROLL
      for (int w = 0; w < Width; ++w) sums[r][w] = fma(value, factors[w], sums[r][w]);
    }
  }
  RP_UNROLL
  for (int r = 0; r < Rows; ++r) {
    RP_UNROLL
    for (int w = 0; w < Width; ++w) store(c[r] + w * kStep, sums[r][w]);
  }
}

template <class V, int Width, class T>
__attribute__((noinline)) void product_slab(const Product<T> job, Index first_row, Index end_row,
                                            Index column, Index begin, Index end) {
  constexpr int kRows = tile_rows(Width);
  if (job.rows == 1) {
    product_tile<V, 1, Width>(job, 0, column, begin, end);
    return;
  }
  // The processor cannot foresee rows that are picked from a list.
  constexpr Index kAhead = 3 * Index{kRows};
  const bool scattered = job.a_rows != nullptr && job.rows >= kRowsWorthPrefetching && column == 0;
  for (Index row = first_row; row < end_row; row += kRows) {
    for (Index r = row + kAhead; scattered && r < min(job.rows, row + kAhead + kRows); ++r) {
      prefetch(job.a + job.a_rows[r] * job.a_row_stride + begin, end - begin + 15);
      prefetch(job.c + r * job.c_stride, job.width);
    }
    product_tile<V, kRows, Width>(job, row, column, begin, end);
  }
}

template <class V, class T>
void multiply(const Product<T>& job) {
  constexpr Index kStep = sizeof(V) / sizeof(T);
  // Blocks of A and slabs of B that stay in the second-level cache. Every tile height divides
  // the row block.
  constexpr Index kRowBlock = 240;
  constexpr Index kDepthBlock = 256;
  const Index n_vectors = job.width / kStep;
  const Index n_slabs = (n_vectors + kWidestTile - 1) / kWidestTile;
  for (Index row = 0; row < job.rows; row += kRowBlock) {
    for (Index begin = 0; begin < max<Index>(job.depth, 1); begin += kDepthBlock) {
      for (Index slab = 0, first = 0; slab < n_slabs; ++slab) {
        const Index width = n_vectors / n_slabs + (slab < n_vectors % n_slabs ? 1 : 0);
        with_constant<kWidestTile>(width, [&](auto constant) {
          product_slab<V, constant.kValue>(job, row, min(job.rows, row + kRowBlock), first * kStep,
                                           begin, min(job.depth, begin + kDepthBlock));
        });
        first += width;
      }
    }
  }
}

RP_INLINE float sum_of_lanes(Floats values) {
  using Quarter = float __attribute__((vector_size(16)));
  Quarter sum = {};
  RP_UNROLL
  for (int at = 0; at < kBytes; at += 16)
    sum += load<Quarter>(reinterpret_cast<char*>(&values) + at);
  return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

void row_products(const float* rows, Index stride, Index n_rows, const float* vector, Index length,
                  float* out, Index out_stride) {
  constexpr int kRows = 4;
  const Index whole = length / kLanes * kLanes;
  for (Index first = 0; first < n_rows; first += kRows) {
    const float* row[kRows];
    Floats sums[kRows] = {};
    RP_UNROLL
    for (int r = 0; r < kRows; ++r) row[r] = rows + min(first + r, n_rows - 1) * stride;
    for (Index j = 0; j < whole; j += kLanes) {
      const auto factor = load<Floats>(vector + j);
      RP_UNROLL
      for (int r = 0; r < kRows; ++r) sums[r] = fma(load<Floats>(row[r] + j), factor, sums[r]);
    }
    RP_UNROLL
    for (int r = 0; r < kRows; ++r) {
      float sum = sum_of_lanes(sums[r]);
      for (Index j = whole; j < length; ++j) sum += row[r][j] * vector[j];
      out[min(first + r, n_rows - 1) * out_stride] = sum;
    }
  }
}

/// A product in which both factors differ from lane to lane: store(row, column, value) receives
/// in (n x d_in, in lanes) times the map whose entries map(i, j) gives.
template <class V, class Map, class Store>
RP_INLINE void mix_rows(const float* in, Index n, Index d_in, Index d_out, const Map& map,
                        const Store& store_entry) {
  const Index stride = d_in * kLanes;
  for (Index row = 0; row < n; row += kSpareRows) {
    for (Index j = 0; j < d_out; ++j) {
      V sums[kSpareRows] = {};
      const float* entry = in + row * stride;
      for (Index i = 0; i < d_in; ++i, entry += kLanes) {
        const V factor = map(i, j);
        RP_UNROLL
        for (int r = 0; r < kSpareRows; ++r) {
          sums[r] = fma(read<V>(entry + r * stride), factor, sums[r]);
        }
      }
      RP_UNROLL
      for (int r = 0; r < kSpareRows; ++r) store_entry(row + r, j, sums[r]);
    }
  }
}

void mix(const float* in, Index n, Index d_in, const float* map, Index d_out, float* out) {
  mix_rows<Floats>(
      in, n, d_in, d_out,
      [=](Index i, Index j) { return read<Floats>(map + (i * d_out + j) * kLanes); },
      [=](Index row, Index j, Floats value) { write(out + (row * d_out + j) * kLanes, value); });
}

void scatter_add(const float* row, Index width, const std::int32_t* rows, const float* values,
                 Index n, float* out) {
  for (Index i = 0; i < n; ++i) {
    float* target = out + rows[i] * width;
    for (Index j = 0; j < width; j += kLanes) {
      write(target + j,
            fma(splat<Floats>(values[i]), read<Floats>(row + j), read<Floats>(target + j)));
    }
  }
}

}  // namespace
}  // namespace rpensemble::kernels
