// The same function of every cell. Plain loops are left to the compiler to vectorise.
#pragma once

#include "kernels/elementary.hpp"

namespace rpensemble::kernels {
namespace {

template <class In, class Out>
void scale_rows(const ColumnScaling job, const In* in, Out* __restrict out) {
  // Scaled values stop here, so that their squares and sums of squares stay finite.
  constexpr double kLargest = sizeof(Out) == sizeof(float) ? 1e9 : 1e140;
  for (Index row = 0; row < job.n_rows; ++row, in += job.in_stride, out += job.out_stride) {
    for (Index j = 0; j < job.n_columns; ++j) {
      const double low = job.low_value[j];
      const double high = job.high_value[j];
      const double scaled = (in[j] - job.center[j]) * job.factor[j];
      double value = scaled < job.low_fence[j] ? low : scaled;
      value = scaled > job.high_fence[j] ? high : value;
      value = min(max(value, -kLargest), kLargest);
      out[j] = static_cast<Out>(__builtin_isnan(scaled) != 0 ? job.gap_value : value);
    }
  }
}

void scale_columns(const ColumnScaling& job) {
  const auto from = [&](const auto* in) {
    if (job.out_floats != nullptr) return scale_rows(job, in, job.out_floats);
    scale_rows(job, in, job.out_doubles);
  };
  if (job.floats != nullptr) return from(job.floats);
  from(job.doubles);
}

template <class Function>
RP_INLINE void map_cells(float* values, Index n, const Function& function) {
  Index i = 0;
  for (; i + kLanes <= n; i += kLanes) store(values + i, function(load<Floats>(values + i)));
  if (i == n) return;
  Floats rest = {};
  __builtin_memcpy(&rest, values + i, (n - i) * sizeof(float));
  rest = function(rest);
  __builtin_memcpy(values + i, &rest, (n - i) * sizeof(float));
}

void standardise(float* __restrict row, Index width, const float* centers, const float* factors) {
  for (Index j = 0; j < width; ++j) {
    const float scaled = (row[j] - centers[j]) * factors[j];
    row[j] = __builtin_isnan(scaled) != 0 ? 0 : min(max(scaled, -1e6F), 1e6F);
  }
}

void soft_clip(float* values, Index n, float inverse_limit) {
  map_cells(values, n,
            [=](Floats x) { return x / sqrt(1 + x * x * (inverse_limit * inverse_limit)); });
}

void asinh(float* values, Index n, float inverse_knee) {
  map_cells(values, n, [=](Floats x) {
    const Floats size = min(max(x, -x) * inverse_knee, splat<Floats>(1e18));
    const Floats result = log(size + sqrt(fma(size, size, splat<Floats>(1))));
    return x < 0 ? -result : x >= 0 ? result : x;
  });
}

void broken_lines(float* rows, Index n_rows, Index width, const float* knots, const float* heights,
                  Index n_pieces) {
  constexpr Index kBlock = 256;
  float middles[kMostPieces][kBlock];
  float slopes[kMostPieces][kBlock];
  for (Index first = 0; first < width; first += kBlock) {
    const Index count = min(kBlock, width - first);
    for (Index i = 0; i < n_pieces; ++i) {
      const float* left = knots + i * width + first;
      for (Index j = 0; j < (count + kLanes - 1) / kLanes * kLanes; ++j) {
        const float gap = j < count ? left[j + width] - left[j] : 0;
        middles[i][j] = j < count ? left[j] + gap / 2 : 0;
        slopes[i][j] = 1 / max(gap, 1e-25F);
      }
    }
    for (Index row = 0; row < n_rows; ++row) {
      Index j = 0;
      map_cells(rows + row * width + first, count, [&](Floats x) {
        Floats sum = {};
        for (Index i = 0; i < n_pieces; ++i) {
          const Floats share = (x - load<Floats>(&middles[i][j])) * load<Floats>(&slopes[i][j]);
          sum = fma(min(max(share, splat<Floats>(-0.5)), splat<Floats>(0.5)),
                    splat<Floats>(heights[i]), sum);
        }
        j += kLanes;
        return sum;
      });
    }
  }
}

/// The bits of a size grow about as its logarithm.
Index bin_by_ratio(const float* values, Index n, Index n_bins, std::int32_t* __restrict bins) {
  constexpr std::int32_t kSize = 0x7fffffff;
  std::int32_t least = kSize;
  std::int32_t most = 0;
  std::int32_t signs = 0;
  for (Index j = 0; j < n; ++j) {
    const auto bits = bits_as<std::int32_t>(values[j]);
    least = min(((bits & kSize) - 1) & kSize, least);
    most = max(bits & kSize, most);
    signs |= bits;
  }
  int shift = 0;
  while ((most - least) >> shift >= n_bins) ++shift;
  const std::int32_t used = 1 + (max(most - least, 0) >> shift);
  const std::int32_t zero = signs < 0 ? used : 0;
  for (Index j = 0; j < n; ++j) {
    const auto bits = bits_as<std::int32_t>(values[j]);
    const std::int32_t away = (bits & kSize) == 0 ? 0 : 1 + (((bits & kSize) - least) >> shift);
    bins[j] = bits < 0 ? zero - away : zero + away;
  }
  return zero + used + 1;
}

void exponentials(float* values, Index n) {
  map_cells(values, n, [](Floats x) { return exp(x); });
}

}  // namespace
}  // namespace rpensemble::kernels
