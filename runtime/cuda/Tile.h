// Several sums that one thread keeps in registers and reduces as one value.
#ifndef CROTON_RUNTIME_CUDA_TILE_H
#define CROTON_RUNTIME_CUDA_TILE_H

#include "cuda/Team.h"

namespace croton::rt::cuda {

/// Aligned for 16-byte loads where it is that long.
template <class T, int Size>
struct alignas(sizeof(T) * Size == 16 ? 16 : alignof(T)) Tile {
  T at[Size];
};

template <class T, int Size>
struct TileSum {
  using Value = Tile<T, Size>;
  static CROTON_INLINE Value identity() { return {}; }
  static CROTON_INLINE Value combine(Value a, const Value &b) {
    CROTON_UNROLL
    for (int n = 0; n < Size; ++n)
      a.at[n] += b.at[n];
    return a;
  }
};

} // namespace croton::rt::cuda

#endif
