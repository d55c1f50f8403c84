#pragma once

#include <cstddef>
#include <iterator>
#include <new>
#include <vector>

#include "rpensemble/matrix_view.hpp"

namespace rpensemble::detail {

constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index step) { return ceil_div(value, step) * step; }

/// Spares a large block most of its page faults and address-cache misses, where Linux allows.
void advise_huge_pages(void* block, std::size_t bytes);

template <class T>
struct AlignedAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{64};

  AlignedAllocator() = default;
  template <class Other>
  AlignedAllocator(const AlignedAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t n) {
    void* values = ::operator new(n * sizeof(T), kAlignment);
    advise_huge_pages(values, n * sizeof(T));
    return static_cast<T*>(values);
  }
  void deallocate(T* values, std::size_t /*n*/) { ::operator delete(values, kAlignment); }
  bool operator==(const AlignedAllocator& /*other*/) const = default;
};

/// Aligned for the widest vectors, as the kernels need.
template <class T>
using Buffer = std::vector<T, AlignedAllocator<T>>;

/// Room for n values in a buffer that is reused; its earlier contents may be lost.
template <class T>
T* room(Buffer<T>& buffer, Index n) {
  if (std::ssize(buffer) < n) {
    buffer = Buffer<T>();
    buffer.resize(n);
  }
  return buffer.data();
}

}  // namespace rpensemble::detail
