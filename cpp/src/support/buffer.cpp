#include "support/buffer.hpp"

#include <cstdint>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace rpensemble::detail {
namespace {

/// Spares a large block most of its page faults and address-cache misses, where Linux allows.
void advise_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  constexpr std::size_t kHugePage = std::size_t{1} << 21;
  if (bytes >= 2 * kHugePage && std::align(kHugePage, kHugePage, block, bytes) != nullptr) {
    madvise(block, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace

// Not aligned new: glibc before 2.38 does not reuse small aligned blocks, so a process that fits
// again and again would keep growing. The byte before a block says where its allocation starts.
void* allocate_aligned(std::size_t bytes) {
  constexpr std::size_t kLine = 64;
  auto* start = static_cast<unsigned char*>(::operator new(bytes + kLine));
  const std::size_t offset = kLine - reinterpret_cast<std::uintptr_t>(start) % kLine;
  start[offset - 1] = static_cast<unsigned char>(offset);
  advise_huge_pages(start + offset, bytes);
  return start + offset;
}

void free_aligned(void* block) {
  auto* aligned = static_cast<unsigned char*>(block);
  ::operator delete(aligned - aligned[-1]);
}

}  // namespace rpensemble::detail
