// Launches skeletons and persistent loops as kernels.
#ifndef CROTON_RUNTIME_CUDA_LAUNCHER_H
#define CROTON_RUNTIME_CUDA_LAUNCHER_H

#include "cuda/Persistent.h"
#include "cuda/Stream.h"

namespace croton::rt::cuda {

/// A kernel that can fail a check ends by telling the host, so that a step in
/// which all is well needs no copy to find that out.
struct Alarm {
  Fault *fault;
  /// In pinned host memory.
  int *raised;

  CROTON_DEVICE void ringOnFault() const {
    if (fault->message != 0)
      *raised = 1;
  }
};

template <class Skeleton, class Functor>
__global__ void __launch_bounds__(Grid::threads, 1)
    skeletonKernel(const Functor functor, const Grid grid) {
  Skeleton::run(grid, functor);
}

template <class Functor>
__global__ void __launch_bounds__(Grid::threads, 1)
    checkKernel(const Functor functor, const Alarm alarm) {
  Map::run(Grid(), functor);
  alarm.ringOnFault();
}

template <class Body>
__global__ void __launch_bounds__(1 << threadBitsFor<Body>, 1)
    persistentKernel(const Body body, Index rows, Index rowsPerBlock,
                     OpCycles *cycles, const Alarm alarm) {
  PersistentTeam<threadBitsFor<Body>> team(cycles);
  const Index begin = blockIdx.x * rowsPerBlock;
  body(team, begin, smaller(begin + rowsPerBlock, rows));
  alarm.ringOnFault();
}

struct Launcher {
  Stream &stream;
  Grid grid;
  Alarm alarm;
  int multiprocessors;

  template <class Functor>
  void map(const Functor &functor) {
    run<Map>(functor);
  }
  template <class Functor>
  void reduceRows(const Functor &functor) {
    run<ReduceRows>(functor);
  }
  template <class Functor>
  void reduceColumns(const Functor &functor) {
    run<ReduceColumns>(functor);
  }
  template <class Functor>
  void scatter(const Functor &functor) {
    run<Scatter>(functor);
  }

  template <class Functor>
  void check(const Functor &functor) {
    launch(checkKernel<Functor>, smaller(Map::blocksFor(functor), maxBlocks),
           Grid::threads, functor, alarm);
  }

  template <class Body>
  void persistent(Index rows, const Body &body, OpCycles *cycles) {
    constexpr Index threads = 1 << threadBitsFor<Body>;
    // A costly row keeps a multiprocessor to itself, and its weights in that
    // one's cache. Cheap rows are packed until the threads have work.
    const Index blocks =
        multiprocessors * (threads == 512 ? 1 : 1024 / threads);
    const Index rowsPerBlock =
        larger(ceilDiv(rows, blocks),
               ceilDiv<Index>(4 * threads, larger<Index>(Body::cost, 1)));
    launch(persistentKernel<Body>, ceilDiv(rows, rowsPerBlock), threads, body,
           rows, rowsPerBlock, cycles, alarm);
  }

private:
  /// Beyond this, blocks loop: starting one costs more than a cheap point does.
  static constexpr Index maxBlocks = 16 * Grid::fullBlocks;

  template <class Skeleton, class Functor>
  void run(const Functor &functor) {
    launch(skeletonKernel<Skeleton, Functor>,
           smaller(Skeleton::blocksFor(functor), maxBlocks), Grid::threads,
           functor, grid);
  }

  template <class... Parameters>
  void launch(void (*kernel)(Parameters...), Index blocks, unsigned threads,
              const Parameters &...arguments) {
    if (blocks == 0)
      return;
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(static_cast<unsigned>(blocks));
    config.blockDim = dim3(threads);
    config.stream = stream.handle;
    stream.require(cudaLaunchKernelEx(&config, kernel, arguments...),
                   "launch a kernel");
  }
};

} // namespace croton::rt::cuda

#endif
