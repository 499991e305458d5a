// Numbers the points of a run of a functor's axes in row-major order.
#ifndef CROTON_RUNTIME_CUDA_POINTS_H
#define CROTON_RUNTIME_CUDA_POINTS_H

#include "cuda/Team.h"

#include <type_traits>

namespace croton::rt::cuda {

/// Unsigned, which divides faster and leaves room to step past the last point.
template <class Functor>
using Point = std::make_unsigned_t<typename Functor::Counter>;

template <int First, int End, class Functor>
CROTON_INLINE Point<Functor> countPoints(const Functor &functor) {
  if constexpr (First == End)
    return 1;
  else
    return static_cast<Point<Functor>>(functor.extent(First)) *
           countPoints<First + 1, End>(functor);
}

/// Writes i[First] to i[End - 1].
template <int First, int End, class Functor>
CROTON_DEVICE void locate(const Functor &functor, Point<Functor> point,
                          typename Functor::Counter *i) {
  using Counter = typename Functor::Counter;
  if constexpr (First + 1 == End) {
    i[First] = static_cast<Counter>(point);
  } else {
    const Point<Functor> extent = functor.extent(End - 1);
    const Point<Functor> outer = point / extent;
    i[End - 1] = static_cast<Counter>(point - outer * extent);
    locate<First, End - 1>(functor, outer, i);
  }
}

} // namespace croton::rt::cuda

#endif
