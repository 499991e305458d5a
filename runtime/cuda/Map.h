// The map skeleton: neighbouring threads take neighbouring points.
#ifndef CROTON_RUNTIME_CUDA_MAP_H
#define CROTON_RUNTIME_CUDA_MAP_H

#include "cuda/Points.h"

namespace croton::rt::cuda {

struct Map {
  template <class Team, class Functor>
  static constexpr size_t sharedBytes = 0;

  template <class Functor>
  static Index blocksFor(const Functor &functor) {
    return ceilDiv<Index>(countPoints<0, Functor::rank>(functor),
                          Grid::threads);
  }

  template <class Team, class Functor>
  static CROTON_DEVICE void run(const Team &team, const Functor &functor) {
    const Point<Functor> points = countPoints<0, Functor::rank>(functor);
    CROTON_KEEP_ROLLED
    for (Point<Functor> point = team.thread(); point < points;
         point += team.blocks() * Team::threads) {
      typename Functor::Counter i[Functor::rank];
      locate<0, Functor::rank>(functor, point, i);
      functor(i);
    }
  }
};

} // namespace croton::rt::cuda

#endif
