#include "cuda/Stream.h"

#include "common/Messages.h"

#include <string>

namespace croton::rt::cuda {

void Stream::fail(const char *action, const char *reason) const {
  std::string text = std::string("cannot ") + action + ": " + reason;
  if (op)
    text += std::string("\n  in ") + op->name;
  throwError(op ? op->location : "", text);
}

const char *Stream::takeReason(cudaError_t status) {
  // Left there, it would reach the next library that asks for the last error.
  cudaGetLastError();
  return cudaGetErrorString(status);
}

void *Stream::allocate(Index bytes, bool onHost) const {
  void *memory = nullptr;
  const size_t size = larger<Index>(bytes, 1);
  const cudaError_t status =
      onHost ? cudaMallocHost(&memory, size) : cudaMalloc(&memory, size);
  if (status != cudaSuccess) {
    const std::string action =
        "allocate " + std::to_string(bytes) +
        (onHost ? " bytes of pinned host memory" : " bytes of GPU memory");
    fail(action.c_str(), takeReason(status));
  }
  return memory;
}

DeviceMemory Stream::allocateZeros(Index bytes) const {
  DeviceMemory memory(allocate(bytes, false));
  require(cudaMemsetAsync(memory, 0, bytes, handle), "clear GPU memory");
  return memory;
}

void Stream::copy(void *to, const void *from, Index bytes) const {
  if (bytes > 0)
    require(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, handle),
            "copy to or from the GPU");
}

void Stream::synchronize() const {
  require(cudaStreamSynchronize(handle), "finish the work on the GPU");
}

char *Stream::workspace(Index bytes) {
  if (bytes > scratchBytes) {
    synchronize();
    scratch.reset(allocate(bytes, false));
    scratchBytes = bytes;
  }
  return static_cast<char *>(scratch.get());
}

} // namespace croton::rt::cuda
