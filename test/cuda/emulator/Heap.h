// Device memory: one mapping, which only queued work may touch.
#ifndef CROTON_TEST_CUDA_EMULATOR_HEAP_H
#define CROTON_TEST_CUDA_EMULATOR_HEAP_H

#include <cstddef>
#include <map>

namespace croton::emulator {

class Heap {
public:
  Heap();

  /// Its bytes are all ones: NaN, or an index of -1. Null if there is no room.
  void *allocate(size_t bytes);
  /// Returns its size, after checking that nothing wrote beside it.
  size_t release(void *memory);

  bool contains(const void *pointer) const;
  /// Whether the bytes lie inside one allocation.
  bool holds(const void *pointer, size_t bytes) const;

  /// While it is closed, any access is a segmentation fault.
  void setOpen(bool wanted);

private:
  char *base;
  size_t usedBytes = 0;
  bool open = false;
  std::map<char *, size_t, std::less<>> allocations;
};

Heap &heap();

} // namespace croton::emulator

#endif
