// Matrices in lanes, as the rest of the library allocates and reads them.
#pragma once

#include <vector>

#include "kernels/dispatch.hpp"
#include "support/buffer.hpp"

namespace rpensemble::detail {

inline Index lanes() { return kernels::active().lanes; }

/// Room for a rows x columns matrix in lanes, with the spare rows that kernels need.
inline float* lane_room(Buffer<float>& buffer, Index rows, Index columns) {
  return room(buffer, (rows + kernels::kSpareRows) * columns * lanes());
}

template <class T>
std::vector<T> read_lane(const float* entries, Index n, Index lane) {
  const Index stride = lanes();
  std::vector<T> values(n);
  for (Index i = 0; i < n; ++i) values[i] = entries[i * stride + lane];
  return values;
}

inline void write_lane(const std::vector<float>& values, Index lane, float* entries) {
  const Index stride = lanes();
  for (Index i = 0; i < std::ssize(values); ++i) entries[i * stride + lane] = values[i];
}

inline double sum_lanes(const float* entry, Index n_lanes) {
  double sum = 0;
  for (Index lane = 0; lane < n_lanes; ++lane) sum += entry[lane];
  return sum;
}

}  // namespace rpensemble::detail
