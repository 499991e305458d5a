#include "cuda/TeamLayout.h"

namespace croton::rt::cuda {

static constexpr const char *planning = "lay out a persistent kernel";

/// One block's part of the weights, with room for padding and their directory.
static Index sliceBytes(const LoopNeeds &needs, int blockBits) {
  return (needs.residentBytes >> blockBits) * 17 / 16 + 1024;
}

/// The fewest blocks that hold the weights, since each one more makes the
/// team's barrier slower.
static int chooseBlockBits(const Stream &stream, const LoopNeeds &needs) {
  const Index room = stream.gpu.sharedBytes - minScratchBytes;
  int bits = 0;
  while ((2 << bits) <= stream.gpu.multiprocessors &&
         ((1 << bits) < needs.minBlocks || sliceBytes(needs, bits) > room))
    ++bits;
  return bits;
}

TeamLayout layOutTeams(const Stream &stream, const LoopNeeds &needs,
                       const void *kernel, cudaLaunchConfig_t &launch,
                       cudaLaunchAttribute &attribute) {
  TeamLayout layout = {needs.rows, 0, chooseBlockBits(stream, needs),
                       16 * needs.threads, false};
  const int blocks = 1 << layout.blockBits;
  if (needs.residentBytes > 0) {
    // What is not asked for stays the multiprocessor's cache.
    const Index wanted =
        sliceBytes(needs, layout.blockBits) + 3 * minScratchBytes / 2;
    layout.sharedBytes =
        static_cast<int>(smaller<Index>(wanted, stream.gpu.sharedBytes)) / 16 *
        16;
    stream.require(cudaFuncSetAttribute(
                       kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                       stream.gpu.sharedBytes),
                   planning);
  }
  launch.gridDim = dim3(blocks);
  launch.blockDim = dim3(needs.threads);
  launch.dynamicSmemBytes = layout.sharedBytes;

  // A block with weights or much work keeps a multiprocessor to itself.
  int teams = needs.residentBytes > 0 || needs.threads == 1 << maxTeamThreadBits
                  ? stream.gpu.multiprocessors / blocks
                  : stream.gpu.multiprocessors * (1024 / needs.threads);
  if (blocks > 1) {
    layout.isCluster =
        blocks <= maxClusterBlocks && stream.runsAsHopper(kernel);
    launch.attrs = &attribute;
    launch.numAttrs = 1;
    if (layout.isCluster) {
      attribute.id = cudaLaunchAttributeClusterDimension;
      attribute.val.clusterDim = {static_cast<unsigned>(blocks), 1, 1};
      int clusters = 0;
      stream.require(cudaOccupancyMaxActiveClusters(&clusters, kernel, &launch),
                     planning);
      teams = smaller(teams, clusters);
      layout.isCluster = clusters > 0;
    }
    if (!layout.isCluster) {
      attribute.id = cudaLaunchAttributeCooperative;
      attribute.val.cooperative = 1;
    }
  }

  // Loops that run side by side share the GPU. Cheap rows are packed until the
  // threads have work.
  teams = larger(teams / stream.branches(), 1);
  layout.rowsPerTeam =
      larger(ceilDiv<Index>(needs.rows, teams),
             ceilDiv<Index>(4 * needs.threads, larger<Index>(needs.cost, 1)));
  launch.gridDim = dim3(
      static_cast<unsigned>(blocks * ceilDiv(needs.rows, layout.rowsPerTeam)));
  return layout;
}

} // namespace croton::rt::cuda
