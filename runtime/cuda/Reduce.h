// The two reduction skeletons. A block takes a tile of kept positions, its
// slots, and gives each a number of threads, its lanes. Where that leaves the
// grid short of work, several blocks split a tile, and the last to finish adds
// up their partial results. The order depends on the sizes alone.
#ifndef CROTON_RUNTIME_CUDA_REDUCE_H
#define CROTON_RUNTIME_CUDA_REDUCE_H

#include "cuda/Points.h"

namespace croton::rt::cuda {

/// With `AlongRows`, neighbouring threads are lanes of one slot; without, they
/// are neighbouring slots. Either way a warp reads contiguous memory.
template <bool AlongRows>
class Reduce {
  /// Along rows, a warp is down to one value before shared memory is used.
  static constexpr int sharedShift = AlongRows ? warpBits : 0;

public:
  template <class Team, class Functor>
  static constexpr size_t sharedBytes =
      sizeof(typename Functor::Reducer::Value) * (Team::threads >> sharedShift);

  template <class Functor>
  static Index blocksFor(const Functor &functor) {
    const Layout<Grid, Functor> layout(functor);
    return layout.tiles * layout.splits;
  }

  template <class Team, class Functor>
  static CROTON_DEVICE void run(const Team &team, const Functor &functor) {
    using Reducer = typename Functor::Reducer;
    using Value = typename Reducer::Value;
    const Layout<Team, Functor> layout(functor);
    static_assert(Team::hasScratch || sizeof(Value) <= 16);
    const unsigned thread = team.threadInBlock();
    const unsigned slot = layout.slot(thread), lane = layout.lane(thread);

    for (Point<Functor> job = team.block(); job < layout.tiles * layout.splits;
         job += team.blocks()) {
      const unsigned split = layout.splits == 1 ? 0 : job / layout.tiles;
      const Point<Functor> tile = job - split * layout.tiles;
      const Point<Functor> position = (tile << layout.slotBits) + slot;

      typename Functor::Counter i[Functor::rank] = {};
      Value total = Reducer::identity();
      if (position < layout.kept) {
        locate<0, Functor::leadingRank>(functor, position, i);
        total = accumulate(functor, i, (split << layout.laneBits) + lane,
                           layout.splits << layout.laneBits, layout.reduced);
      }
      total = combineLanes(layout, thread, total);

      if constexpr (Team::hasScratch) {
        static_assert(sizeof(Value) * Team::fullBlocks *
                          (AlongRows ? 1 : warpThreads) <=
                      sizeof(Scratch::partials));
        if (layout.splits > 1) {
          Value *partials = reinterpret_cast<Value *>(team.scratch->partials) +
                            (tile * layout.splits << layout.slotBits) + slot;
          if (lane == 0)
            partials[split << layout.slotBits] = total;
          if (!team.arrivesLast(tile, layout.splits))
            continue;
          total = Reducer::identity();
          for (unsigned other = lane; other < layout.splits;
               other += 1U << layout.laneBits)
            total = Reducer::combine(total, partials[other << layout.slotBits]);
          total = combineLanes(layout, thread, total);
        }
      }
      if (lane == 0 && position < layout.kept)
        functor.store(i, total);
    }
  }

private:
  /// A cheap point is little but a load, so a thread keeps four in flight.
  template <class Functor>
  static constexpr unsigned inFlight = Functor::cost <= 64 ? 4 : 1;

  template <class Team, class Functor>
  struct Layout {
    Point<Functor> kept, reduced, tiles;
    int laneBits = 0, slotBits;
    unsigned splits = 1;

    CROTON_INLINE explicit Layout(const Functor &functor)
        : kept(countPoints<0, Functor::leadingRank>(functor)),
          reduced(countPoints<Functor::leadingRank, Functor::rank>(functor)) {
      CROTON_UNROLL
      for (int bits = 0; bits < Team::threadBits; ++bits)
        laneBits += wantsMoreThan(1U << bits);
      slotBits = Team::threadBits - laneBits;
      tiles = (kept + (1U << slotBits) - 1) >> slotBits;
      // Meeting costs blocks about as long as a dozen rounds of loads.
      const Point<Functor> worthwhile =
          (reduced >> laneBits) / (inFlight<Functor> * inFlight<Functor>);
      if (Team::hasScratch && tiles > 0 && tiles <= Team::fullBlocks / 2 &&
          worthwhile >= inFlight<Functor>)
        splits = smaller<Point<Functor>>(Team::fullBlocks / tiles, worthwhile);
    }

    CROTON_INLINE bool wantsMoreThan(unsigned lanes) const {
      if (reduced <= inFlight<Functor> * lanes)
        return false;
      const bool idle = kept <= Team::fullBlocks * Team::threads / (2 * lanes);
      if (AlongRows)
        return idle || (lanes < warpThreads && reduced >= 16 * lanes);
      // What is in the cache is read as well by sectors as by whole lines.
      const bool isCached =
          kept <= 1U << 20 && reduced <= (1U << 20) / (kept | 1);
      const unsigned slots = Team::threads / (2 * lanes);
      return idle && (slots >= (isCached ? 8 : warpThreads) || slots >= kept);
    }

    /// The lane is the run of bits of a thread's number that starts here.
    CROTON_INLINE int firstLaneBit() const { return AlongRows ? 0 : slotBits; }
    CROTON_DEVICE unsigned lane(unsigned thread) const {
      return (thread >> firstLaneBit()) & ((1U << laneBits) - 1);
    }
    CROTON_DEVICE unsigned slot(unsigned thread) const {
      return (thread >> (AlongRows ? laneBits : 0)) & ((1U << slotBits) - 1);
    }
  };

  /// One thread's share: the points `point`, `point + step`... below `end`.
  template <class Functor>
  static CROTON_DEVICE auto
  accumulate(const Functor &functor, typename Functor::Counter *i,
             Point<Functor> point, unsigned step, Point<Functor> end) {
    using Reducer = typename Functor::Reducer;
    using Value = typename Reducer::Value;
    const auto load = [&](Point<Functor> at) -> Value {
      locate<Functor::leadingRank, Functor::rank>(functor, at, i);
      return functor.load(i);
    };

    // Short runs are summed on their own, so that rounding errors grow slowly.
    // A wide value is a sum of many terms already, and short of registers.
    constexpr int run = sizeof(Value) <= 16 ? 32 : 1;
    Value total = Reducer::identity();
    if constexpr (inFlight<Functor> == 4) {
      while (point + 3 * step < end) {
        Value part = Reducer::identity();
        CROTON_KEEP_ROLLED
        for (int n = 0; n < run && point + 3 * step < end;
             ++n, point += 4 * step) {
          const Value a = load(point), b = load(point + step);
          const Value c = load(point + 2 * step), d = load(point + 3 * step);
          part =
              Reducer::combine(part, Reducer::combine(Reducer::combine(a, b),
                                                      Reducer::combine(c, d)));
        }
        total = Reducer::combine(total, part);
      }
    }
    if constexpr (Functor::cost <= 32) {
      const auto loadAny = [&](Point<Functor> at) {
        return at < end ? load(at) : Reducer::identity();
      };
      const Value a = loadAny(point), b = loadAny(point + step),
                  c = loadAny(point + 2 * step);
      return Reducer::combine(Reducer::combine(total, a),
                              Reducer::combine(b, c));
    } else {
      while (point < end) {
        Value part = Reducer::identity();
        CROTON_KEEP_ROLLED
        for (int n = 0; n < run && point < end; ++n, point += step)
          part = run == 1 ? load(point) : Reducer::combine(part, load(point));
        total = Reducer::combine(total, part);
      }
      return total;
    }
  }

  /// Lane 0 gets the total of its slot. The whole block must call this.
  template <class Team, class Functor, class Value>
  static CROTON_DEVICE Value combineLanes(const Layout<Team, Functor> &layout,
                                          unsigned thread, Value total) {
    using Reducer = typename Functor::Reducer;
    const int first = layout.firstLaneBit(), end = first + layout.laneBits;
    for (int bit = first; bit < smaller(end, warpBits); ++bit)
      total = Reducer::combine(total, swapAcrossWarp(total, 1U << bit));
    if (layout.laneBits == 0 || end <= warpBits)
      return total;

    Value *shared = sharedAt<Value>();
    if (thread % (1U << sharedShift) == 0)
      shared[thread >> sharedShift] = total;
    __syncthreads();
    if (layout.lane(thread) == 0) {
      const unsigned step = 1U << larger(first, warpBits);
      for (unsigned offset = step; offset < 1U << end; offset += step)
        total =
            Reducer::combine(total, shared[(thread + offset) >> sharedShift]);
    }
    __syncthreads();
    return total;
  }
};

using ReduceRows = Reduce<true>;
using ReduceColumns = Reduce<false>;

} // namespace croton::rt::cuda

#endif
