// Memory from a backend that only ever grows.
#ifndef CROTON_RUNTIME_COMMON_BUFFER_H
#define CROTON_RUNTIME_COMMON_BUFFER_H

#include "common/Backend.h"

#include <utility>

namespace croton::rt {

class Buffer {
public:
  Buffer(Backend &backend, bool onHost) : backend(&backend), onHost(onHost) {}
  Buffer(Buffer &&other) noexcept
      : backend(other.backend), onHost(other.onHost),
        memory(std::exchange(other.memory, nullptr)),
        capacity(std::exchange(other.capacity, 0)) {}
  Buffer &operator=(Buffer &&other) noexcept {
    std::swap(backend, other.backend);
    std::swap(onHost, other.onHost);
    std::swap(memory, other.memory);
    std::swap(capacity, other.capacity);
    return *this;
  }
  ~Buffer() { release(); }

  /// At least `bytes`, and never null. Growing loses the contents.
  char *reserve(Index bytes) {
    if (!memory || bytes > capacity) {
      release();
      bytes = larger(bytes, bufferAlignment);
      memory = static_cast<char *>(backend->allocate(bytes, onHost));
      capacity = bytes;
    }
    return memory;
  }

  void release() noexcept {
    if (memory)
      backend->release(memory, onHost);
    memory = nullptr;
    capacity = 0;
  }

  char *getData() const { return memory; }
  Index getCapacity() const { return capacity; }

private:
  Backend *backend;
  bool onHost;
  char *memory = nullptr;
  Index capacity = 0;
};

} // namespace croton::rt

#endif
