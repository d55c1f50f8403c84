// The operators new and delete of the Windows wheel, which has its own copy of the C++ runtime.
#include <windows.h>

#include <array>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

extern "C" BOOLEAN NTAPI RtlDllShutdownInProgress();

namespace {

// Windows hands each large block back to the system, and the next one then faults on every page. So
// freed ones are kept for reuse, as glibc keeps them. Small ones come from a heap of their own,
// since the one that Python has left in fragments is slow to search.
constexpr std::size_t kSmallestKept = std::size_t{1} << 12;
constexpr std::size_t kLargestKept = std::size_t{1} << 25;
constexpr std::size_t kMostKept = std::size_t{1} << 27;

struct alignas(16) Header {
  std::size_t size;
  Header* next;
};

struct Spares {
  HANDLE heap = HeapCreate(0, 0, 0);
  std::mutex mutex;
  std::size_t total = 0;
  /// Four sizes for each power of two.
  std::array<Header*, 4 * 64> lists = {};

  Header*& list(std::size_t size) {
    const int shift = std::bit_width(size) - 3;
    return lists[4 * shift + (size >> shift)];
  }
};

Spares& spares() {
  // It has to outlive every other object.
  static Spares& own = *new (std::malloc(sizeof(Spares))) Spares;
  return own;
}

bool is_kept(std::size_t size) { return kSmallestKept <= size && size <= kLargestKept; }

void* take(std::size_t size) {
  Spares& own = spares();
  if (is_kept(size)) {
    const std::size_t step = std::bit_floor(size) / 4;
    size = (size + step - 1) / step * step;
    const std::scoped_lock lock(own.mutex);
    if (Header*& first = own.list(size)) {
      own.total -= size;
      return std::exchange(first, first->next) + 1;
    }
  }
  if (size > PTRDIFF_MAX) return nullptr;
  void* block = HeapAlloc(own.heap, 0, sizeof(Header) + size);
  return block != nullptr ? new (block) Header{size, nullptr} + 1 : nullptr;
}

void give_back(void* block) {
  // At exit, Windows has ended the other threads, and one of them may have held a lock.
  if (block == nullptr || RtlDllShutdownInProgress()) return;
  Spares& own = spares();
  Header* header = static_cast<Header*>(block) - 1;
  if (is_kept(header->size)) {
    const std::scoped_lock lock(own.mutex);
    if (own.total + header->size <= kMostKept) {
      own.total += header->size;
      header->next = std::exchange(own.list(header->size), header);
      return;
    }
  }
  HeapFree(own.heap, 0, header);
}

void* checked(void* block) { return block != nullptr ? block : throw std::bad_alloc(); }

}  // namespace

void* operator new(std::size_t bytes) { return checked(take(bytes)); }
void* operator new[](std::size_t bytes) { return checked(take(bytes)); }
void operator delete(void* block) noexcept { give_back(block); }
void operator delete[](void* block) noexcept { give_back(block); }
void operator delete(void* block, std::size_t) noexcept { give_back(block); }
void operator delete[](void* block, std::size_t) noexcept { give_back(block); }
