#include "Heap.h"

#include "Machine.h"

#include <algorithm>
#include <cstring>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

// Null unless the process has AddressSanitizer.
#pragma weak __asan_poison_memory_region
#pragma weak __asan_unpoison_memory_region

namespace croton::emulator {
namespace {

constexpr size_t capacity = size_t(8) << 30, alignment = 256,
                 pageBytes = 1 << 16;
/// On each side of an allocation.
constexpr size_t marginBytes = 1024;
constexpr char unwritten = static_cast<char>(0xff);

size_t roundUp(size_t bytes, size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

size_t footprint(size_t bytes) {
  return roundUp(bytes, alignment) + 2 * marginBytes;
}

void setPoisoned(char *first, size_t bytes, bool poisoned) {
  if (__asan_poison_memory_region)
    (poisoned ? __asan_poison_memory_region
              : __asan_unpoison_memory_region)(first, bytes);
}

} // namespace

Heap &heap() {
  static Heap &instance = *new Heap;
  return instance;
}

Heap::Heap()
    : base(static_cast<char *>(mmap(nullptr, capacity, PROT_NONE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                                    -1, 0))) {
  require(base != MAP_FAILED, "there is no address space for device memory");
}

void *Heap::allocate(size_t bytes) {
  if (bytes > capacity)
    return nullptr;
  const size_t needed = footprint(bytes);
  char *start = base;
  for (const auto &[memory, size] : allocations) {
    if (memory - marginBytes >= start + needed)
      break;
    start = memory - marginBytes + footprint(size);
  }
  const size_t end = start - base + needed;
  if (end > capacity)
    return nullptr;
  usedBytes = std::max(usedBytes, roundUp(end, pageBytes));

  setOpen(true);
  setPoisoned(start, needed, false);
  std::memset(start, unwritten, needed);
  setOpen(false);
  char *memory = start + marginBytes;
  setPoisoned(start, needed, true);
  setPoisoned(memory, bytes, false);
  allocations[memory] = bytes;
  return memory;
}

size_t Heap::release(void *memory) {
  const auto found = allocations.find(static_cast<char *>(memory));
  require(found != allocations.end(), "cudaFree takes what cudaMalloc gave");
  const auto [first, bytes] = *found;
  allocations.erase(found);
  char *start = first - marginBytes, *end = start + footprint(bytes);
  const auto isUnwritten = [](char byte) { return byte == unwritten; };

  setOpen(true);
  setPoisoned(start, end - start, false);
  require(std::all_of(start, first, isUnwritten) &&
              std::all_of(first + bytes, end, isUnwritten),
          "something wrote outside an allocation of device memory");
  std::memset(first, unwritten, bytes);
  setPoisoned(start, end - start, true);
  setOpen(false);
  return bytes;
}

bool Heap::contains(const void *pointer) const {
  return pointer >= base && pointer < base + capacity;
}

bool Heap::holds(const void *pointer, size_t bytes) const {
  const char *first = static_cast<const char *>(pointer);
  auto after = allocations.upper_bound(first);
  if (after == allocations.begin())
    return false;
  const auto &[memory, size] = *std::prev(after);
  return first + bytes <= memory + size;
}

void Heap::setOpen(bool wanted) {
  if (open == wanted)
    return;
  open = wanted;
  mprotect(base, usedBytes, open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

} // namespace croton::emulator
