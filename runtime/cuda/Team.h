// The threads that share a skeleton's work: a whole grid, where the skeleton is
// a kernel of its own, or one block, where it is a phase of a persistent loop.
#ifndef CROTON_RUNTIME_CUDA_TEAM_H
#define CROTON_RUNTIME_CUDA_TEAM_H

#include "common/Kernel.h"

#include <cstring>
#include <cuda_runtime.h>

#define CROTON_DEVICE __device__ __forceinline__

// An array stays in registers only if its loops are unrolled. A loop around a
// functor is kept rolled, or its copies use up the registers.
#if defined(__NVCC__) && defined(__CUDA_ARCH__)
#define CROTON_UNROLL _Pragma("unroll")
#define CROTON_KEEP_ROLLED _Pragma("unroll 1")
#else
#define CROTON_UNROLL
#define CROTON_KEEP_ROLLED
#endif

namespace croton::rt::cuda {

constexpr int warpBits = 5;
constexpr unsigned warpThreads = 1U << warpBits;
constexpr unsigned wholeWarp = ~0U;

/// The exponent of the first power of two that reaches `value`, up to `Limit`.
template <int Limit, class T>
CROTON_INLINE constexpr int bitsFor(T value) {
  int bits = 0;
  CROTON_UNROLL
  for (int bit = 0; bit < Limit; ++bit)
    bits += value > (T(1) << bit);
  return bits;
}

template <class T>
CROTON_INLINE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
CROTON_INLINE constexpr T ceilDiv(T a, T b) {
  return (a + b - 1) / b;
}

/// Trades `value` with the lane whose number differs in the bits of `lanes`.
template <class T>
CROTON_DEVICE T swapAcrossWarp(T value, unsigned lanes) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
  CROTON_UNROLL
  for (unsigned &word : words)
    word = __shfl_xor_sync(wholeWarp, word, lanes);
  memcpy(&value, words, sizeof(T));
  return value;
}

template <int Bytes>
CROTON_DEVICE void *sharedBytes() {
  __shared__ __align__(16) unsigned char bytes[Bytes];
  return bytes;
}

struct Grid {
  static constexpr int threadBits = 8;
  static constexpr unsigned threads = 1U << threadBits;
  /// About as many blocks as a large GPU holds at once. It is a constant so
  /// that sums take the same order on every GPU, and so that the layout of a
  /// kernel with fixed sizes folds away.
  static constexpr unsigned fullBlocks = 1024;
  static constexpr Index partialBytes = 4 << 20;

  /// Where blocks leave partial results for each other.
  void *partials;
  /// One counter for each of `fullBlocks`; zero between kernels.
  unsigned *arrivals;

  CROTON_DEVICE unsigned block() const { return blockIdx.x; }
  CROTON_DEVICE unsigned blocks() const { return gridDim.x; }

  template <class T, int Count>
  CROTON_DEVICE T *shared() const {
    return static_cast<T *>(sharedBytes<sizeof(T) * Count>());
  }

  /// True in the last of the `expected` blocks that call this with `counter`,
  /// which then sees all that the others wrote. No block waits for another.
  CROTON_DEVICE bool arrivesLast(unsigned counter, unsigned expected) const {
    bool last = false;
    __syncthreads();
    if (threadIdx.x == 0) {
      __threadfence();
      last = atomicInc(arrivals + counter, expected - 1) == expected - 1;
      __threadfence();
    }
    return __syncthreads_or(last);
  }
};

template <int ThreadBits>
struct Block {
  static constexpr int threadBits = ThreadBits;
  static constexpr unsigned threads = 1U << threadBits;
  static constexpr unsigned fullBlocks = 1;

  CROTON_DEVICE unsigned block() const { return 0; }
  CROTON_DEVICE unsigned blocks() const { return 1; }

  /// Every phase of a loop gets the same bytes.
  template <class T, int Count>
  CROTON_DEVICE T *shared() const {
    constexpr int bytes = 16 * threads;
    static_assert(sizeof(T) * Count <= bytes);
    return static_cast<T *>(sharedBytes<bytes>());
  }
};

} // namespace croton::rt::cuda

#endif
