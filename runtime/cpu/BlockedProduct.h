// One thread's share of a matrix product, cut into blocks that fit the caches.
#ifndef CROTON_RUNTIME_CPU_BLOCKEDPRODUCT_H
#define CROTON_RUNTIME_CPU_BLOCKEDPRODUCT_H

#include "common/Library.h"
#include "cpu/Microkernels.h"

namespace croton::rt::cpu {

struct ThreadScratch;

enum class ProductMethod : uint8_t {
  /// Dot products: a's rows and b's columns are contiguous.
  Dots,
  /// A single row times a row-major b.
  Row,
  /// Register tiles that read a row-major b where it is, which is in the cache.
  InPlace,
  /// The same for a larger b and a few rows, in the order of b's memory.
  Streaming,
  /// Register tiles on panels of b, which are packed block by block.
  Packing,
  /// The same, but all the panels are written to `panels`.
  PackingToKeep,
  /// The same, with panels that were kept.
  Kept,
};

/// Ignores the batch. No size is 0, and c is row-major unless the method is
/// Dots. `panels` holds `depth` times the columns, rounded up to whole vectors.
template <class T>
void multiplyBlocks(const Microkernels<T> &kernels, ThreadScratch &scratch,
                    const Gemm<T> &product, ProductMethod method, T *panels);

/// Runs `tile` for any number of rows and columns. It gathers b if it has
/// bOffsets.
template <class T>
void multiplyTiles(const Microkernels<T> &kernels, ProductTile<T> tile,
                   Index rows, Index columns);

/// Runs `tile` for any number of rows and columns.
template <class T>
void multiplyDots(const Microkernels<T> &kernels, DotTile<T> tile, Index rows,
                  Index columns);

} // namespace croton::rt::cpu

#endif
