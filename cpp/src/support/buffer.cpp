#include "support/buffer.hpp"

#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace rpensemble::detail {

void advise_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  constexpr std::size_t kHugePage = std::size_t{1} << 21;
  if (bytes >= 2 * kHugePage && std::align(kHugePage, kHugePage, block, bytes) != nullptr) {
    madvise(block, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace rpensemble::detail
