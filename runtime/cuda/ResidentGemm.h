// The product of a recurrence, with its weights in shared memory. Each block of
// a team keeps a slice of b's columns for the whole loop. In a step it fetches
// a few rows of a, and its threads split the slice by columns and by depth.
#ifndef CROTON_RUNTIME_CUDA_RESIDENTGEMM_H
#define CROTON_RUNTIME_CUDA_RESIDENTGEMM_H

#include "cuda/DirectGemm.h"
#include "cuda/TeamLayout.h"

namespace croton::rt::cuda {

/// All of a block's threads make each call.
template <class Team, class T>
class ResidentGemm {
  static constexpr int wide = 16 / sizeof(T), threads = Team::threads;
  using Pack = Tile<T, wide>;

public:
  CROTON_DEVICE ResidentGemm(const Team &team, const Gemm<T> &gemm)
      : gemm(gemm), thread(team.threadInBlock()),
        depthPacks(ceilDiv<int>(gemm.depth, wide)),
        columnPacks((ceilDiv<int>(gemm.columns, wide) + team.blocks() - 1) >>
                    team.blockBits),
        firstColumn(team.block() * columnPacks * wide) {}

  CROTON_DEVICE bool isPossible() const {
    return gemm.batch == 1 && gemm.depth > 0 && gemm.columns > 0 &&
           gemm.depth <= minScratchBytes / Index(sizeof(T)) &&
           gemm.columns < 1 << 30 && columnPacks <= threads;
  }

  CROTON_DEVICE int bytes() const {
    return 16 * wide * depthPacks * columnPacks;
  }

  /// As [depth within a pack][pack of depth][pack of columns], padded with
  /// zeros, so that neighbouring threads read neighbouring packs.
  CROTON_DEVICE void loadWeights(int offset) const {
    for (int n = thread; n < wide * depthPacks * columnPacks; n += threads) {
      const int row = n / columnPacks;
      const int k = row % depthPacks * wide + row / depthPacks;
      const int column = firstColumn + n % columnPacks * wide;
      Pack pack;
      CROTON_UNROLL
      for (int j = 0; j < wide; ++j)
        pack.at[j] = k < gemm.depth && column + j < gemm.columns
                         ? *addressOf(gemm.b, 0, k, column + j)
                         : 0;
      sharedAt<Pack>(offset)[n] = pack;
    }
  }

  /// The shared memory below `scratchBytes` is free.
  CROTON_DEVICE void run(int offset, int scratchBytes) const {
    const Pack *weights = sharedAt<Pack>(offset);
    const int room = scratchBytes / 16,
              rowPacks = larger(depthPacks, columnPacks);
    CROTON_KEEP_ROLLED
    for (Index row = 0; row < gemm.rows;) {
      const Index left = gemm.rows - row;
      if (left > 4 && 8 * rowPacks <= room)
        row += multiplyRows<8>(weights, room, row);
      else if (left > 2 && 4 * rowPacks <= room)
        row += multiplyRows<4>(weights, room, row);
      else if (left > 1 && 2 * rowPacks <= room)
        row += multiplyRows<2>(weights, room, row);
      else
        row += multiplyRows<1>(weights, room, row);
    }
  }

private:
  /// Returns how many rows it took.
  template <int Rows>
  CROTON_DEVICE int multiplyRows(const Pack *weights, int room,
                                 Index firstRow) const {
    const int rows = smaller<Index>(Rows, gemm.rows - firstRow);
    Pack *scratch = sharedAt<Pack>();
    fetchRows<Rows>(scratch, firstRow, rows);
    __syncthreads();

    const int splits =
        smaller(smaller(+threads, room / Rows) / columnPacks, depthPacks);
    const int split = thread / columnPacks, own = thread % columnPacks;
    Pack sums[Rows] = {};
    if (split < splits) {
      CROTON_KEEP_ROLLED
      for (int k = split; k < depthPacks; k += splits) {
        Pack b[wide];
        CROTON_UNROLL
        for (int j = 0; j < wide; ++j)
          b[j] = weights[(j * depthPacks + k) * columnPacks + own];
        CROTON_UNROLL
        for (int row = 0; row < Rows; ++row) {
          const Pack a = scratch[row * depthPacks + k];
          CROTON_UNROLL
          for (int n = 0; n < wide * wide; ++n)
            sums[row].at[n % wide] += a.at[n / wide] * b[n / wide].at[n % wide];
        }
      }
    }
    __syncthreads();

    if (split < splits) {
      CROTON_UNROLL
      for (int row = 0; row < Rows; ++row)
        scratch[(split * Rows + row) * columnPacks + own] = sums[row];
    }
    __syncthreads();

    const int width = columnPacks * wide;
    CROTON_KEEP_ROLLED
    for (int n = thread; n < rows * width; n += threads) {
      const int column = firstColumn + n % width;
      if (column >= gemm.columns)
        continue;
      T *c = addressOf(gemm.c, 0, firstRow + n / width, column);
      const T old = gemm.accumulate ? *c : 0;
      T total = 0;
      for (int other = 0; other < splits; ++other)
        total += sharedAt<T>()[other * Rows * width + n];
      *c = old + total;
    }
    __syncthreads();
    return rows;
  }

  /// Rows past the last are zeros.
  template <int Rows>
  CROTON_DEVICE void fetchRows(Pack *to, Index firstRow, int rows) const {
    const Matrix<const T> &a = gemm.a;
    const bool packed = a.columnStride == 1 && gemm.depth % wide == 0 &&
                        a.rowStride % wide == 0 &&
                        reinterpret_cast<uintptr_t>(a.data) % 16 == 0;
    constexpr int inFlight = Rows * 5 / 4;
    CROTON_KEEP_ROLLED
    for (int first = thread; first < Rows * depthPacks;
         first += inFlight * threads) {
      Pack fetched[inFlight] = {};
      CROTON_UNROLL
      for (int n = 0; n < inFlight; ++n) {
        const int row = (first + n * threads) / depthPacks;
        const int k = (first + n * threads) % depthPacks * wide;
        const T *from = addressOf(a, 0, firstRow + row, k);
        if (packed) {
          if (row < rows)
            fetched[n] = *reinterpret_cast<const Pack *>(from);
        } else {
          CROTON_UNROLL
          for (int j = 0; j < wide; ++j)
            if (row < rows && k + j < gemm.depth)
              fetched[n].at[j] = from[j * a.columnStride];
        }
      }
      CROTON_UNROLL
      for (int n = 0; n < inFlight; ++n)
        if (first + n * threads < Rows * depthPacks)
          to[first + n * threads] = fetched[n];
    }
  }

  const Gemm<T> &gemm;
  unsigned thread;
  int depthPacks, columnPacks, firstColumn;
};

/// Hands out a block's shared memory from the top, to the products of a loop as
/// each first runs. A directory there has a row for each of the loop's ops.
class ResidentWeights {
public:
  CROTON_DEVICE ResidentWeights(OpId loop, int sharedBytes)
      : loop(loop), directory(sharedBytes - maxOps * sizeof(int)),
        freeBytes(directory) {}

  CROTON_DEVICE void clear() const {
    if (threadIdx.x < maxOps)
      sharedAt<int>(directory)[threadIdx.x] = 0;
    __syncthreads();
  }

  /// False, with nothing done, where b does not fit.
  template <class Team, class T>
  CROTON_DEVICE bool multiply(const Team &team, OpId op, const Gemm<T> &gemm) {
    const ResidentGemm<Team, T> product(team, gemm);
    const unsigned row = op - loop;
    if (!gemm.reusesB || row >= maxOps || !product.isPossible())
      return false;
    int *entry = sharedAt<int>(directory) + row;
    int offset = *entry;
    const bool isNew = offset == 0;
    if (isNew) {
      if (freeBytes - product.bytes() < minScratchBytes)
        return false;
      offset = freeBytes -= product.bytes();
      __syncthreads();
      if (threadIdx.x == 0)
        *entry = offset;
    }
    if (isNew || !gemm.sameB)
      product.loadWeights(offset);
    product.run(offset, freeBytes);
    return true;
  }

private:
  static constexpr unsigned maxOps = 128;

  OpId loop;
  int directory, freeBytes;
};

} // namespace croton::rt::cuda

#endif
