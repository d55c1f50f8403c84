#include "algebra/gram.hpp"

#include <algorithm>
#include <cstring>

#include "support/buffer.hpp"

namespace rpensemble::detail {

template <class T>
RowMatrix gram_matrix(const std::function<void(Index, T*)>& entries, Index length, Index n,
                      Job& job) {
  constexpr Index kVector = 64 / sizeof(T);
  constexpr Index kWidth = 4 * kVector;
  const Index stride = round_up(n, kVector);
  const Index depth = n < 500 ? 128 : 256;
  const double cost_of_entry = static_cast<double>(n * (n + 100) * Index{sizeof(T)}) / 800;
  // Small matrices are summed in parts and large ones in bands. Either way the result is the same
  // on any number of threads.
  const Index n_parts = n < 500 && length > 16 * depth ? 4 : 1;
  std::vector<Buffer<T>> sums(n_parts);
  job.for_each(n_parts, cost_of_entry * static_cast<double>(length), [&](Index part, Index) {
    T* sum = room(sums[part], n * stride);
    // In slabs of kWidth vectors, so that both factors of a product are read in order.
    const Index n_slabs = ceil_div(n, kWidth);
    Buffer<T> slabs(n_slabs * depth * kWidth);
    Buffer<T> entry(n_slabs * kWidth);
    for (Index first = part * depth; first < length; first += n_parts * depth) {
      const Index count = std::min(depth, length - first);
      for (Index i = 0; i < count; ++i) {
        entries(first + i, entry.data());
        for (Index slab = 0; slab < n_slabs; ++slab) {
          std::memcpy(&slabs[(slab * depth + i) * kWidth], &entry[slab * kWidth],
                      sizeof(T) * kWidth);
        }
      }
      job.for_each(n_slabs, cost_of_entry * static_cast<double>(count), [&](Index top, Index) {
        for (Index side = top; side < n_slabs; ++side) {
          multiply(kernels::Product<T>{.a = &slabs[top * depth * kWidth],
                                       .a_row_stride = 1,
                                       .a_column_stride = kWidth,
                                       .b = &slabs[side * depth * kWidth],
                                       .b_stride = kWidth,
                                       .c = sum + (top * stride + side) * kWidth,
                                       .c_stride = stride,
                                       .rows = std::min(kWidth, n - top * kWidth),
                                       .depth = count,
                                       .width = std::min(kWidth, stride - side * kWidth),
                                       .accumulate = true});
        }
      });
    }
  });
  RowMatrix gram = RowMatrix::Zero(n, stride);
  for (const Buffer<T>& sum : sums) {
    std::transform(sum.begin(), sum.end(), gram.data(), gram.data(), std::plus());
  }
  return gram;
}

template RowMatrix gram_matrix(const std::function<void(Index, float*)>&, Index, Index, Job&);
template RowMatrix gram_matrix(const std::function<void(Index, double*)>&, Index, Index, Job&);

void mirror(RowMatrix& gram) {
  for (Index i = 0; i < gram.rows(); ++i) gram.row(i).head(i) = gram.col(i).head(i).transpose();
}

}  // namespace rpensemble::detail
