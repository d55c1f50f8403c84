#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <vector>

#include "rpensemble/matrix_view.hpp"

namespace rpensemble::detail {

constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index step) { return ceil_div(value, step) * step; }

/// A quotient of counts that keeps its fraction.
template <class Above, class Below>
constexpr double ratio(const Above& above, const Below& below) {
  return static_cast<double>(above) / static_cast<double>(below);
}

/// Blocks aligned to a cache line.
void* allocate_aligned(std::size_t bytes);
void free_aligned(void* block);

template <class T>
struct AlignedAllocator {
  using value_type = T;

  AlignedAllocator() = default;
  template <class Other>
  AlignedAllocator(const AlignedAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t n) { return static_cast<T*>(allocate_aligned(n * sizeof(T))); }
  void deallocate(T* values, std::size_t /*n*/) { free_aligned(values); }
  bool operator==(const AlignedAllocator& /*other*/) const = default;
};

/// Aligned for the widest vectors, as the kernels need.
template <class T>
using Buffer = std::vector<T, AlignedAllocator<T>>;

/// An aligned array that is not cleared first.
template <class T>
class LargeArray {
 public:
  LargeArray() = default;
  explicit LargeArray(Index n) : values_(AlignedAllocator<T>().allocate(n)) {}

  T* data() const { return values_.get(); }

 private:
  struct Free {
    void operator()(T* values) const { free_aligned(values); }
  };
  std::unique_ptr<T, Free> values_;
};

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
