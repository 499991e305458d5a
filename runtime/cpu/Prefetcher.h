// Brings a block of a matrix into the cache a little at a time.
#ifndef CROTON_RUNTIME_CPU_PREFETCHER_H
#define CROTON_RUNTIME_CPU_PREFETCHER_H

#include "common/Library.h"
#include "cpu/Split.h"

namespace croton::rt::cpu {

constexpr Index cacheLine = 64;

class Prefetcher {
public:
  Prefetcher() = default;

  /// Covers the block in `steps` calls of step().
  template <class T>
  Prefetcher(const Matrix<T> &matrix, Range rows, Range columns, Index steps) {
    const bool rowMajor = matrix.columnStride == 1;
    run = reinterpret_cast<const char *>(matrix.data +
                                         rows.first * matrix.rowStride +
                                         columns.first * matrix.columnStride);
    pitch = (rowMajor ? matrix.rowStride : matrix.columnStride) * sizeof(T);
    runs = rowMajor ? rows.size : columns.size;
    runBytes =
        (rowMajor ? columns.size : rows.size) * sizeof(T) + cacheLine - 1;
    linesPerStep = ceilDiv(runs * ceilDiv(runBytes, cacheLine), steps);
  }

  void step() {
    for (Index line = 0; line < linesPerStep && runs > 0; ++line) {
      __builtin_prefetch(run + offset, 0, 2);
      offset += cacheLine;
      if (offset >= runBytes) {
        offset = 0;
        run += pitch;
        --runs;
      }
    }
  }

private:
  const char *run = nullptr;
  Index pitch = 0, runs = 0, runBytes = 0, offset = 0, linesPerStep = 0;
};

} // namespace croton::rt::cpu

#endif
