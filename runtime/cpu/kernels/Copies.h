// Copies of a matrix, as it is and transposed.
#ifndef CROTON_RUNTIME_CPU_KERNELS_COPIES_H
#define CROTON_RUNTIME_CPU_KERNELS_COPIES_H

#include "cpu/kernels/Vector.h"

namespace croton::rt::cpu {
namespace {

template <class T>
void copyMatrix(T *to, Index toPitch, const T *from, Index fromPitch,
                Index rows, Index columns) {
  const Index whole = (columns - 1) / lanes<T> * lanes<T>;
  const FirstLanes<T> tail(columns - whole);
  for (Index row = 0; row < rows; ++row, to += toPitch, from += fromPitch) {
    for (Index column = 0; column < whole; column += lanes<T>)
      store(to + column, load(from + column));
    tail.store(to + whole, tail.load(from + whole));
  }
}

/// Each round rotates the bits of (row, lane) by one place.
template <class T, int Width = lanes<T>>
CROTON_INLINE void transposeSquare(Vector<T> *square) {
  if constexpr (Width > 1) {
    constexpr int half = lanes<T> / 2;
    Vector<T> turned[lanes<T>];
    CROTON_UNROLL
    for (int v = 0; v < half; ++v) {
      turned[v] = alternate<0, T>(square[2 * v], square[2 * v + 1]);
      turned[half + v] = alternate<1, T>(square[2 * v], square[2 * v + 1]);
    }
    CROTON_UNROLL
    for (int v = 0; v < lanes<T>; ++v)
      square[v] = turned[v];
    transposeSquare<T, Width / 2>(square);
  }
}

template <class T>
CROTON_INLINE void transposeTile(T *to, Index toPitch, const T *from,
                                 Index fromPitch, Index rows, Index columns) {
  const FirstLanes<T> across(columns), down(rows);
  Vector<T> square[lanes<T>];
  CROTON_UNROLL
  for (int v = 0; v < lanes<T>; ++v)
    square[v] = v < rows ? across.load(from + v * fromPitch) : Vector<T>{};
  transposeSquare<T>(square);
  CROTON_UNROLL
  for (int v = 0; v < lanes<T>; ++v)
    if (v < columns)
      down.store(to + v * toPitch, square[v]);
}

template <class T>
void transposeMatrix(T *to, Index toPitch, const T *from, Index fromPitch,
                     Index rows, Index columns) {
  constexpr Index side = lanes<T>;
  for (Index row = 0; row < rows; row += side) {
    for (Index column = 0; column < columns; column += side) {
      T *target = to + column * toPitch + row;
      const T *source = from + row * fromPitch + column;
      const Index height = rows - row, width = columns - column;
      if (height >= side && width >= side)
        transposeTile(target, toPitch, source, fromPitch, side, side);
      else
        transposeTile(target, toPitch, source, fromPitch,
                      height < side ? height : side,
                      width < side ? width : side);
    }
  }
}

} // namespace
} // namespace croton::rt::cpu

#endif
