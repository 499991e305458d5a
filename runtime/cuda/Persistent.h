// The team that runs a persistent loop: one block for each range of rows.
#ifndef CROTON_RUNTIME_CUDA_PERSISTENT_H
#define CROTON_RUNTIME_CUDA_PERSISTENT_H

#include "cuda/DirectGemm.h"
#include "cuda/Map.h"
#include "cuda/OpCycles.h"
#include "cuda/Reduce.h"
#include "cuda/Scatter.h"

namespace croton::rt::cuda {

/// From one warp, for a scalar recurrence, to 512 threads, which still have 128
/// registers each.
template <class Body>
constexpr int threadBitsFor = larger(warpBits, bitsFor<9>(Body::cost / 16));

template <int ThreadBits>
class PersistentTeam {
public:
  /// With `cycles`, the first block times its ops.
  CROTON_DEVICE explicit PersistentTeam(OpCycles *cycles)
      : cycles(blockIdx.x == 0 ? cycles : nullptr) {}

  template <class Functor>
  CROTON_DEVICE void map(OpId op, const Functor &functor) {
    run<Map>(op, functor);
  }
  template <class Functor>
  CROTON_DEVICE void check(OpId op, const Functor &functor) {
    run<Map>(op, functor);
  }
  template <class Functor>
  CROTON_DEVICE void reduceRows(OpId op, const Functor &functor) {
    run<ReduceRows>(op, functor);
  }
  template <class Functor>
  CROTON_DEVICE void reduceColumns(OpId op, const Functor &functor) {
    run<ReduceColumns>(op, functor);
  }
  template <class Functor>
  CROTON_DEVICE void scatter(OpId op, const Functor &functor) {
    run<Scatter>(op, functor);
  }

  template <class T>
  CROTON_DEVICE void gemm(OpId op, const Gemm<T> &gemm) {
    Reductions reductions;
    enter(op);
    multiplyDirectly(reductions, gemm);
    leave(op);
  }

  CROTON_DEVICE void barrier() { __syncthreads(); }

  template <class T>
  CROTON_DEVICE T read(const T *element) {
    return *element;
  }

  CROTON_DEVICE void enter(OpId op) {
    if (cycles && threadIdx.x == 0)
      atomicAdd(&cycles[op].cycles, -clock64());
  }

  CROTON_DEVICE void leave(OpId op) {
    if (!cycles)
      return;
    __syncthreads();
    if (threadIdx.x == 0) {
      atomicAdd(&cycles[op].cycles, clock64());
      atomicAdd(&cycles[op].calls, 1);
    }
  }

private:
  struct Reductions {
    template <class Functor>
    CROTON_DEVICE void reduceRows(const Functor &functor) {
      ReduceRows::run(Block<ThreadBits>(), functor);
    }
    template <class Functor>
    CROTON_DEVICE void reduceColumns(const Functor &functor) {
      ReduceColumns::run(Block<ThreadBits>(), functor);
    }
  };

  template <class Skeleton, class Functor>
  CROTON_DEVICE void run(OpId op, const Functor &functor) {
    enter(op);
    Skeleton::run(Block<ThreadBits>(), functor);
    leave(op);
  }

  OpCycles *cycles;
};

} // namespace croton::rt::cuda

#endif
