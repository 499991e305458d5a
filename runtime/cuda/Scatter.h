// The scatter skeleton. A hash of the target names the thread that owns each
// element of it. Every warp reads all the targets, 32 at a time, and its
// threads apply their own positions in order, so no element has two writers.
#ifndef CROTON_RUNTIME_CUDA_SCATTER_H
#define CROTON_RUNTIME_CUDA_SCATTER_H

#include "cuda/Points.h"

namespace croton::rt::cuda {

class Scatter {
public:
  template <class Team, class Functor>
  static constexpr size_t sharedBytes = 0;

  template <class Functor>
  static Index blocksFor(const Functor &functor) {
    return ceilDiv<Index>(Layout<Grid, Functor>(functor).jobs,
                          Grid::threads / warpThreads);
  }

  template <class Team, class Functor>
  static CROTON_DEVICE void run(const Team &team, const Functor &functor) {
    constexpr unsigned warps = Team::threads / warpThreads;
    const Layout<Team, Functor> layout(functor);
    CROTON_KEEP_ROLLED
    for (Point<Functor> job = team.thread() / warpThreads; job < layout.jobs;
         job += team.blocks() * warps)
      runWarp(functor, layout, job, team.threadInBlock() % warpThreads);
  }

private:
  /// A job is one warp's: a share of the targets, and a piece of their slices
  /// that is 32 long. Shorter slices split the warp into groups, each with a
  /// part of that share.
  template <class Team, class Functor>
  struct Layout {
    Point<Functor> positions, length, jobs;
    int groupBits, shareBits = 0;

    CROTON_INLINE explicit Layout(const Functor &functor)
        : positions(countPoints<0, Functor::leadingRank>(functor)),
          length(countPoints<Functor::leadingRank, Functor::rank>(functor)),
          groupBits(warpBits - bitsFor<warpBits>(length)) {
      constexpr unsigned warps = Team::fullBlocks * Team::threads / warpThreads;
      const auto pieces = ceilDiv<Point<Functor>>(length, warpThreads);
      // Each share reads every target, so more than 1024 only add traffic.
      CROTON_UNROLL
      for (int bits = 1; bits <= 10; ++bits)
        shareBits += pieces <= (warps >> bits) && positions >= (2U << bits);
      jobs = positions == 0 ? 0 : pieces << shareBits;
    }
  };

  template <class Team, class Functor>
  static CROTON_DEVICE void runWarp(const Functor &functor,
                                    const Layout<Team, Functor> &layout,
                                    Point<Functor> job, unsigned lane) {
    constexpr int leading = Functor::leadingRank;
    constexpr int inFlight = Functor::cost <= 32 ? 8 : 1;
    const unsigned groupThreads = warpThreads >> layout.groupBits;
    const unsigned group = lane / groupThreads;
    const unsigned share = job & ((1U << layout.shareBits) - 1);
    const Point<Functor> place =
        (job >> layout.shareBits) * warpThreads + lane % groupThreads;

    typename Functor::Counter i[Functor::rank];
    locate<leading, Functor::rank>(functor, smaller(place, layout.length - 1),
                                   i);

    CROTON_KEEP_ROLLED
    for (Point<Functor> start = 0; start < layout.positions;
         start += inFlight * warpThreads) {
      unsigned owners[inFlight];
      CROTON_UNROLL
      for (int n = 0; n < inFlight; ++n) {
        const Point<Functor> position = start + n * warpThreads + lane;
        locate<0, leading>(functor, smaller(position, layout.positions - 1), i);
        owners[n] =
            hash(functor.target(i), layout.shareBits + layout.groupBits);
      }

      CROTON_UNROLL
      for (int n = 0; n < inFlight; ++n) {
        const Point<Functor> first = start + n * warpThreads;
        if (first >= layout.positions)
          break;
        unsigned owned = __ballot_sync(
            wholeWarp, first + lane < layout.positions &&
                           owners[n] >> layout.groupBits == share);
        if (owned == 0)
          continue;
        for (int bit = 0; bit < layout.groupBits; ++bit) {
          const unsigned set = __ballot_sync(wholeWarp, owners[n] >> bit & 1);
          owned &= group >> bit & 1 ? set : ~set;
        }
        CROTON_KEEP_ROLLED
        for (; owned != 0 && place < layout.length; owned &= owned - 1) {
          locate<0, leading>(functor, first + __ffs(owned) - 1, i);
          functor(i);
        }
      }
    }
  }

  /// Fibonacci hashing, which also spreads targets that are a stride apart.
  static CROTON_DEVICE unsigned hash(uint64_t target, int bits) {
    const uint32_t mixed =
        static_cast<uint32_t>(target ^ (target >> 32)) * 0x9e3779b1U;
    return static_cast<uint64_t>(mixed) >> (32 - bits);
  }
};

} // namespace croton::rt::cuda

#endif
