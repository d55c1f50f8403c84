// Means, scatter matrices, their Cholesky factors and Mahalanobis distances, in lanes.
// V is Floats for speed or Doubles for precision; the rows are always floats.
// Triangular matrices are packed by rows.
#pragma once

#include "kernels/elementary.hpp"

namespace rpensemble::kernels {
namespace {

constexpr Index triangle(Index d) { return d * (d + 1) / 2; }

constexpr int kScatterTile = kRegisters == 32 ? 5 : 3;
/// Rows handled together. Sums restart with each chunk, which keeps long ones accurate.
constexpr Index kChunkRows = 64;

template <class V>
void column_means(const float* z, Index n, Index d, V* means) {
  for (Index j = 0; j < d; ++j) means[j] = V{};
  for (Index first = 0; first < n; first += kChunkRows) {
    const Index end = min(n, first + kChunkRows);
    for (Index j = 0; j < d; j += kScatterTile) {
      with_constant<kScatterTile>(d - j, [&](auto width) {
        V sums[width.kValue] = {};
        for (Index row = first; row < end; ++row) {
          RP_UNROLL
          for (int w = 0; w < width.kValue; ++w) sums[w] += read<V>(z + (row * d + j + w) * kLanes);
        }
        RP_UNROLL
        for (int w = 0; w < width.kValue; ++w) means[j + w] += sums[w];
      });
    }
  }
  for (Index j = 0; j < d; ++j) means[j] /= splat<V>(max<Index>(n, 1));
}

/// Entries (i.., j..) of the scatter matrix: Height rows by Width columns, or a diagonal tile.
template <class V, int Height, int Width, bool Diagonal>
RP_INLINE void scatter_tile(const float* z, Index n, Index d, const V* means, Index i, Index j,
                            V* scatter) {
  V sums[Height][Width] = {};
  for (const float* row = z; row < z + n * d * kLanes; row += d * kLanes) {
    V right[Width];
    RP_UNROLL
    for (int b = 0; b < Width; ++b) right[b] = read<V>(row + (j + b) * kLanes) - means[j + b];
    RP_UNROLL
    for (int a = 0; a < Height; ++a) {
      const V left = Diagonal ? right[a] : read<V>(row + (i + a) * kLanes) - means[i + a];
      RP_UNROLL
      for (int b = 0; b < Width; ++b) {
        if (!Diagonal || b <= a) sums[a][b] = fma(left, right[b], sums[a][b]);
      }
    }
  }
  RP_UNROLL
  for (int a = 0; a < Height; ++a) {
    RP_UNROLL
    for (int b = 0; b < Width; ++b) {
      if (!Diagonal || b <= a) scatter[triangle(i + a) + j + b] += sums[a][b];
    }
  }
}

/// Adds the outer products of the centred rows to `scatter`.
template <class V>
void add_scatter(const float* z, Index n, Index d, const V* means, V* scatter) {
  for (Index first = 0; first < n; first += kChunkRows) {
    const float* chunk = z + first * d * kLanes;
    const Index rows = min(kChunkRows, n - first);
    for (Index i = 0; i < d; i += kScatterTile) {
      with_constant<kScatterTile>(d - i, [&](auto height) {
        constexpr int kHeight = height.kValue;
        for (Index j = 0; j < i; j += kScatterTile) {
          scatter_tile<V, kHeight, kScatterTile, false>(chunk, rows, d, means, i, j, scatter);
        }
        scatter_tile<V, kHeight, kHeight, true>(chunk, rows, d, means, i, i, scatter);
      });
    }
  }
}

template <class V>
RP_INLINE V dot(const V* a, const V* b, Index n) {
  V sums[4] = {};
  Index i = 0;
  for (; i + 4 <= n; i += 4) {
    RP_UNROLL
    for (int u = 0; u < 4; ++u) sums[u] = fma(a[i + u], b[i + u], sums[u]);
  }
  for (; i < n; ++i) sums[0] = fma(a[i], b[i], sums[0]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// A factor stands for the Cholesky factor L of a matrix M. Row i holds -L[i][j] / L[i][i] and then
// 1 / L[i][i], so that solving L u = x takes one multiply-add for each entry.

/// Replaces the first n values of x by the solution of L u = x.
template <class V>
RP_INLINE void whiten(const V* factor, Index n, V* x) {
  for (Index i = 0; i < n; ++i) x[i] = dot(factor + triangle(i), x, i + 1);
}

/// Replaces x by the solution of L^T u = x.
template <class V>
void unwhiten(const V* factor, Index d, V* x) {
  for (Index i = d - 1; i >= 0; --i) {
    const V* row = factor + triangle(i);
    for (Index j = 0; j < i; ++j) x[j] = fma(row[j], x[i], x[j]);
    x[i] *= row[i];
  }
}

template <class V>
struct Factorisation {
  V log_determinant;
  unsigned ill_conditioned;  ///< lanes in which rounding has taken most of some pivot's digits
};

/// Factorises in place. A pivot lost in rounding, which `noise(i)` bounds apart from that of the
/// diagonal, is replaced by `floor(i)`; a regular matrix is left as it is.
template <class V, class Noise, class Floor>
RP_INLINE Factorisation<V> factorise(V* matrix, Index d, const Noise& noise, const Floor& floor) {
  // Adding the most that rounding can have taken from the diagonal keeps the matrix positive
  // definite. Without it, errors grow from pivot to pivot until they overflow.
  const double rounding = 2e-16 * static_cast<double>(d + 8);
  Factorisation<V> result = {};
  for (Index i = 0; i < d; ++i) {
    V* row = matrix + triangle(i);
    whiten(matrix, i, row);
    V pivot = fma(row[i], splat<V>(rounding), row[i]) - dot(row, row, i);
    const V lost = fma(row[i], splat<V>(kIsDouble<V> ? 40 * rounding : 1e-4), noise(i));
    result.ill_conditioned |= at_most(pivot, lost);
    pivot = pivot > lost ? pivot : max(floor(i), lost);
    result.log_determinant += log(pivot);
    row[i] = 1 / sqrt(pivot);
    for (Index j = 0; j < i; ++j) row[j] *= -row[i];
  }
  return result;
}

/// |L^-1 (z - mean)|^2 for n rows, written `stride` apart; shifts[i] is -mean[i] / L[i][i].
/// `solved` has room for d * kSpareRows. The n rows at `ahead` are fetched along the way.
template <class V>
void mahalanobis(const V* factor, const V* shifts, Index d, const float* z, Index n, V* out,
                 Index stride, V* solved, const float* ahead = nullptr) {
  constexpr int kRows = kRegisters == 32 ? kSpareRows : kSpareRows / 2;
  const Index row_size = d * kLanes;
  for (Index first = 0; first < n; first += kRows) {
    V sums[kRows] = {};
    const V* row = factor;
    const float* entry = z + first * row_size;
    for (Index i = 0; i < d; row += ++i, entry += kLanes) {
      if (ahead != nullptr) prefetch(ahead + (first * d + i * kRows) * kLanes, kRows * kLanes);
      V u[kRows];
      RP_UNROLL
      for (int r = 0; r < kRows; ++r) u[r] = fma(read<V>(entry + r * row_size), row[i], shifts[i]);
      for (Index j = 0; j < i; ++j) {
        RP_UNROLL
        for (int r = 0; r < kRows; ++r) u[r] = fma(row[j], solved[j * kRows + r], u[r]);
      }
      RP_UNROLL
      for (int r = 0; r < kRows; ++r) {
        solved[i * kRows + r] = u[r];
        sums[r] = fma(u[r], u[r], sums[r]);
      }
    }
    RP_UNROLL
    for (int r = 0; r < kRows; ++r) out[(first + r) * stride] = sums[r];
  }
}

void orthonormalise(float* matrix, Index n_counted, Index n, Index d, void* scratch) {
  auto* factor = static_cast<Doubles*>(scratch);
  Doubles* row = factor + triangle(d);
  for (float* half = matrix; half < matrix + kLanes; half += kDoubleLanes) {
    for (Index i = 0; i < triangle(d) + d; ++i) factor[i] = Doubles{};
    add_scatter(half, n_counted, d, row, factor);
    factorise(factor, d, [](Index) { return Doubles{}; }, [](Index) { return splat<Doubles>(1); });
    for (float* entry = half; entry < half + n * d * kLanes; entry += d * kLanes) {
      for (Index j = 0; j < d; ++j) row[j] = read<Doubles>(entry + j * kLanes);
      whiten(factor, d, row);
      for (Index j = 0; j < d; ++j) write(entry + j * kLanes, row[j]);
    }
  }
}

}  // namespace
}  // namespace rpensemble::kernels
