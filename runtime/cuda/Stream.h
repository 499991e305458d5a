// Where work is queued, with what every call there needs: scratch memory, and
// the op to blame for an error.
#ifndef CROTON_RUNTIME_CUDA_STREAM_H
#define CROTON_RUNTIME_CUDA_STREAM_H

#include "common/Program.h"
#include "cuda/Owned.h"

#include <cuda_runtime_api.h>

namespace croton::rt::cuda {

using DeviceMemory = Owned<void *, cudaFree>;
using PinnedMemory = Owned<void *, cudaFreeHost>;
using OwnedStream = Owned<cudaStream_t, cudaStreamDestroy>;

class Stream {
public:
  cudaStream_t handle = nullptr;
  /// The op that is being queued, if any.
  const OpSpec *op = nullptr;

  /// Throws an Error that says that `action` failed, and why.
  [[noreturn]] void fail(const char *action, const char *reason) const;

  void require(cudaError_t status, const char *action) const {
    if (status != cudaSuccess)
      fail(action, takeReason(status));
  }

  /// Device memory, or pinned host memory.
  void *allocate(Index bytes, bool onHost) const;
  DeviceMemory allocateZeros(Index bytes) const;

  /// From and to any kind of memory.
  void copy(void *to, const void *from, Index bytes) const;
  void synchronize() const;

  /// At least `bytes` of device memory, for the call that is queued next.
  char *workspace(Index bytes);
  /// It only grows, and moves when it does.
  Index workspaceBytes() const { return scratchBytes; }

private:
  static const char *takeReason(cudaError_t status);

  DeviceMemory scratch;
  Index scratchBytes = 0;
};

/// The alignment of `pointer`, as far as a library's kernels care.
inline int alignmentOf(const void *pointer) {
  const uintptr_t bits = reinterpret_cast<uintptr_t>(pointer) | 16;
  return static_cast<int>(bits & -bits);
}

} // namespace croton::rt::cuda

#endif
