#include "cpu/Memory.h"

#include "common/Program.h"

#include <new>
#include <sys/mman.h>

namespace croton::rt::cpu {

void *allocateAligned(Index bytes) {
  constexpr Index hugePage = Index{2} << 20;
  const bool huge = bytes >= hugePage;
  void *memory = nullptr;
  if (posix_memalign(&memory, huge ? hugePage : bufferAlignment,
                     larger<Index>(bytes, 1)) != 0)
    throw std::bad_alloc();
  // Only advice: without huge pages the memory works as well, if slower.
  if (huge)
    madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void Scratch::regrow(Index bytes) {
  memory.reset();
  memory.reset(allocateAligned(bytes));
  capacity = bytes;
}

} // namespace croton::rt::cpu
