// The tiles of a matrix product.
#ifndef CROTON_RUNTIME_CPU_KERNELS_PRODUCTS_H
#define CROTON_RUNTIME_CPU_KERNELS_PRODUCTS_H

#include "cpu/Microkernels.h"
#include "cpu/kernels/Vector.h"

namespace croton::rt::cpu {
namespace { // NOLINT(misc-anonymous-namespace-in-header)

template <class T, int Rows, int Vectors, bool Gathered>
void multiplyTile(const ProductTile<T> &tile) {
  constexpr int width = lanes<T>, last = Vectors - 1;
  const FirstLanes<T> tail(tile.lastLanes);
  T *const c = tile.c;
  const Index cStride = tile.cStride;
  Vector<T> sums[Rows][Vectors];
  CROTON_UNROLL
  for (int r = 0; r < Rows; ++r) {
    CROTON_UNROLL
    for (int v = 0; v < Vectors; ++v)
      sums[r][v] = Vector<T>{};
  }

  const T *a = tile.a, *b = tile.b;
  for (Index k = 0; k < tile.depth; ++k) {
    if constexpr (Gathered)
      b = tile.b + tile.bOffsets[k];
    else
      __builtin_prefetch(reinterpret_cast<const char *>(b) + tile.prefetchBytes,
                         0, 2);
    Vector<T> row[Vectors];
    CROTON_UNROLL
    for (int v = 0; v < Vectors; ++v)
      row[v] = v == last ? tail.load(b + v * width) : load(b + v * width);
    CROTON_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const T factor = a[r * tile.aRowStride];
      CROTON_UNROLL
      for (int v = 0; v < Vectors; ++v)
        sums[r][v] += factor * row[v];
    }
    a += tile.aDepthStride;
    if constexpr (!Gathered)
      b += tile.bStride;
  }

  // All loads come first: a store's masked lanes may overlap the next row.
  if (tile.accumulate) {
    CROTON_UNROLL
    for (int r = 0; r < Rows; ++r) {
      CROTON_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const T *from = c + r * cStride + v * width;
        sums[r][v] += v == last ? tail.load(from) : load(from);
      }
    }
  }
  CROTON_UNROLL
  for (int r = 0; r < Rows; ++r) {
    CROTON_UNROLL
    for (int v = 0; v < last; ++v)
      store(c + r * cStride + v * width, sums[r][v]);
    tail.store(c + r * cStride + last * width, sums[r][last]);
  }
}

template <class T, int Rows, int Columns, class Loader>
CROTON_INLINE void addProducts(Vector<T> *sums, const T *const *a,
                               const T *const *b, Index k, Loader loader) {
  Vector<T> left[Rows];
  CROTON_UNROLL
  for (int r = 0; r < Rows; ++r)
    left[r] = loader.load(a[r] + k);
  CROTON_UNROLL
  for (int s = 0; s < Columns; ++s) {
    const Vector<T> right = loader.load(b[s] + k);
    CROTON_UNROLL
    for (int r = 0; r < Rows; ++r)
      sums[r * Columns + s] += left[r] * right;
  }
}

template <class T>
struct AllLanes {
  CROTON_INLINE Vector<T> load(const T *from) const { return cpu::load(from); }
};

template <class T, int Rows, int Columns>
void dotTile(const DotTile<T> &tile) {
  const T *a[Rows], *b[Columns];
  CROTON_UNROLL
  for (int r = 0; r < Rows; ++r)
    a[r] = tile.a + r * tile.aStride;
  CROTON_UNROLL
  for (int s = 0; s < Columns; ++s)
    b[s] = tile.b + tile.bOffsets[s];
  Vector<T> sums[Rows * Columns];
  CROTON_UNROLL
  for (int n = 0; n < Rows * Columns; ++n)
    sums[n] = Vector<T>{};

  Index k = 0;
  for (; k + lanes<T> <= tile.depth; k += lanes<T>)
    addProducts<T, Rows, Columns>(sums, a, b, k, AllLanes<T>());
  if (k < tile.depth)
    addProducts<T, Rows, Columns>(sums, a, b, k, FirstLanes<T>(tile.depth - k));

  alignas(vectorBytes) T totals[Rows * Columns + lanes<T>];
  sumLanes<T, Rows * Columns>(sums, totals);
  const DotTile<T> result = tile;
  for (int r = 0; r < Rows; ++r) {
    CROTON_UNROLL
    for (int s = 0; s < Columns; ++s) {
      T &to = result.c[r * result.cRowStride + s * result.cColumnStride];
      to = totals[r * Columns + s] + (result.accumulate ? to : 0);
    }
  }
}

} // namespace
} // namespace croton::rt::cpu

#endif
