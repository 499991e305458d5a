// How the rows of a persistent loop are shared between teams of blocks.
#ifndef CROTON_RUNTIME_CUDA_TEAMLAYOUT_H
#define CROTON_RUNTIME_CUDA_TEAMLAYOUT_H

#include "cuda/Stream.h"

namespace croton::rt::cuda {

/// At this many, a thread may still have 128 registers.
constexpr int maxTeamThreadBits = 9;
/// What every GPU with clusters allows.
constexpr int maxClusterBlocks = 8;
/// The shared memory that resident weights always leave for other uses.
constexpr int minScratchBytes = 32 << 10;

struct LoopNeeds {
  Index rows, cost;
  /// Zero unless the weights are to stay in shared memory.
  Index residentBytes;
  int threads, minBlocks;
};

struct TeamLayout {
  Index rows, rowsPerTeam;
  /// A team has 1 << blockBits blocks.
  int blockBits;
  int sharedBytes;
  /// Blocks that are no cluster meet at a counter in global memory.
  bool isCluster;
};

/// Also fills in `launch`, which points to `attribute`, for `kernel`.
TeamLayout layOutTeams(const Stream &stream, const LoopNeeds &needs,
                       const void *kernel, cudaLaunchConfig_t &launch,
                       cudaLaunchAttribute &attribute);

} // namespace croton::rt::cuda

#endif
