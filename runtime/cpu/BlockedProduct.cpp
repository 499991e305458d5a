#include "cpu/BlockedProduct.h"

#include "cpu/Prefetcher.h"
#include "cpu/Workspace.h"

namespace croton::rt::cpu {
namespace {

constexpr Index blockDepth = 384;

template <class T>
T *at(const Matrix<T> &matrix, Index row, Index column) {
  return matrix.data + row * matrix.rowStride + column * matrix.columnStride;
}

/// Calls visit(columns, vectors) for each panel: the columns of one tile.
template <class T, class Visit>
void forEachPanel(const Microkernels<T> &kernels, Index columns,
                  const Visit &visit) {
  const int shift = __builtin_ctz(kernels.lanes);
  const Index vectors = (columns + kernels.lanes - 1) >> shift;
  for (const Range panel : Pieces(vectors, kernels.tileVectors)) {
    const Index first = panel.first << shift;
    visit(Range{first, std::min(panel.size << shift, columns - first)},
          panel.size);
  }
}

/// A block of a stays in the second cache, while panels of b pass by it.
template <class T>
class TiledProduct {
public:
  TiledProduct(const Microkernels<T> &kernels, ThreadScratch &scratch,
               const Gemm<T> &product, ProductMethod method, T *panels)
      : kernels(kernels), scratch(scratch), p(product), method(method),
        panels(panels) {}

  void run() {
    // Panels that only one block of rows reads need not leave the second cache.
    const bool narrow = method == ProductMethod::Packing && p.rows <= blockRows;
    const Index limit = narrow ? blockColumns / 6 : blockColumns;
    for (const Range columns : Pieces(ceilDiv(p.columns, 16), limit / 16)) {
      const Index first = 16 * columns.first;
      multiplyColumns({first, std::min(16 * columns.size, p.columns - first)});
    }
  }

private:
  static constexpr Index blockRows = 96, streamedDepth = 32;
  static constexpr Index blockColumns = 6144 / sizeof(T);
  /// An operand with more elements is unlikely to be in the second cache.
  static constexpr Index cachedElements = (1 << 19) / sizeof(T);

  bool usesPanels() const { return method >= ProductMethod::Packing; }

  Index countTiles(Index rows, Index columns) const {
    return ceilDiv(rows, maxTileRows) *
           ceilDiv(columns, kernels.lanes * kernels.tileVectors);
  }

  void multiplyColumns(Range columns) {
    const Index limit =
        method == ProductMethod::Streaming ? streamedDepth : blockDepth;
    const Index width = usesPanels() ? roundUp(columns.size, kernels.lanes) : 0;
    for (const Range depth : Pieces(p.depth, limit)) {
      const Index next = depth.first + depth.size;
      const Range nextDepth = {next, std::min(depth.size, p.depth - next)};
      T *block = nullptr;
      if (method == ProductMethod::Packing)
        block = scratch.right.reserve<T>(depth.size * width);
      else if (usesPanels())
        block = panels + columns.first * p.depth + depth.first * width;
      if (usesPanels() && method != ProductMethod::Kept) {
        pack(block, depth, columns);
        if (p.depth * p.columns > cachedElements)
          prefetchB(depth, nextDepth, columns);
      }
      for (const Range rows : Pieces(ceilDiv(p.rows, 6), blockRows / 6)) {
        const Range own = {6 * rows.first,
                           std::min(6 * rows.size, p.rows - 6 * rows.first)};
        if (p.rows * p.depth > cachedElements)
          prefetchA(own, depth, nextDepth, columns.size);
        multiplyBlock(own, depth, columns, block);
      }
    }
  }

  void prefetchB(Range depth, Range nextDepth, Range columns) {
    const Index next = columns.first + columns.size;
    const Index steps = countTiles(p.rows, columns.size);
    if (nextDepth.size > 0)
      nextB = {p.b, nextDepth, columns, steps};
    else
      nextB = {p.b,
               {0, depth.size},
               {next, std::min(columns.size, p.columns - next)},
               steps};
  }

  void prefetchA(Range rows, Range depth, Range nextDepth, Index columns) {
    const Index next = rows.first + rows.size;
    const Index steps = countTiles(rows.size, columns);
    if (next < p.rows)
      nextA = {p.a, {next, std::min(rows.size, p.rows - next)}, depth, steps};
    else
      nextA = {p.a, {0, rows.size}, nextDepth, steps};
  }

  void pack(T *block, Range depth, Range columns) const {
    const bool rowMajor = p.b.columnStride == 1;
    // A few rows at a time read a row-major b in the order of its memory.
    for (const Range strip : Pieces(depth.size, rowMajor ? 8 : depth.size)) {
      forEachPanel(kernels, columns.size, [&](Range panel, Index vectors) {
        const Index pitch = vectors * kernels.lanes;
        T *to = block + panel.first * depth.size + strip.first * pitch;
        const T *from =
            at(p.b, depth.first + strip.first, columns.first + panel.first);
        if (rowMajor)
          kernels.copy(to, pitch, from, p.b.rowStride, strip.size, panel.size);
        else
          kernels.transpose(to, pitch, from, p.b.columnStride, panel.size,
                            strip.size);
      });
    }
  }

  Matrix<const T> blockOfA(Range rows, Range depth, Index columns) const {
    const T *from = at(p.a, rows.first, depth.first);
    // In a column-major a, each step of a tile would touch another cache line.
    const bool strains = p.a.columnStride * depth.size * sizeof(T) > 16384;
    if (!strains || rows.size < 16 || columns <= 4 * kernels.lanes)
      return {from, 0, p.a.rowStride, p.a.columnStride};
    const Index pitch = roundUp(depth.size, 16) | 16;
    T *to = scratch.left.reserve<T>(rows.size * pitch);
    kernels.transpose(to, pitch, from, p.a.columnStride, depth.size, rows.size);
    return {to, 0, pitch, 1};
  }

  void multiplyBlock(Range rows, Range depth, Range columns, const T *block) {
    const Matrix<const T> a = blockOfA(rows, depth, columns.size);
    const bool cIsFar = p.rows * p.columns > cachedElements;
    ProductTile<T> tile = {};
    tile.aRowStride = a.rowStride;
    tile.aDepthStride = a.columnStride;
    tile.cStride = p.c.rowStride;
    tile.depth = depth.size;
    tile.accumulate = p.accumulate || depth.first > 0;
    forEachPanel(kernels, columns.size, [&](Range panel, Index vectors) {
      const Index width = vectors * kernels.lanes;
      const Index column = columns.first + panel.first;
      tile.lastLanes = static_cast<int>(panel.size - width + kernels.lanes);
      tile.b = block ? block + panel.first * depth.size
                     : at(p.b, depth.first, column);
      tile.bStride = block ? width : p.b.rowStride;
      // The first tiles each fetch one line in every row of a later panel.
      const Index ahead = depth.size * tile.bStride * sizeof(T);
      Index line = 0;
      for (const Range some :
           Pieces(rows.size, kernels.tileRows[vectors - 1])) {
        tile.a = a.data + some.first * a.rowStride;
        tile.c = at(p.c, rows.first + some.first, column);
        tile.prefetchBytes = line < width * Index{sizeof(T)} ? ahead + line : 0;
        line += cacheLine;
        nextA.step();
        nextB.step();
        if (cIsFar)
          prefetchTile(tile.c, some.size, panel.size);
        kernels.product[vectors - 1][some.size - 1](tile);
      }
    });
  }

  void prefetchTile(const T *c, Index rows, Index columns) const {
    for (Index row = 0; row < rows; ++row, c += p.c.rowStride) {
      for (Index column = 0; column < columns; column += cacheLine / sizeof(T))
        __builtin_prefetch(c + column, 1, 2);
      __builtin_prefetch(c + columns - 1, 1, 2);
    }
  }

  const Microkernels<T> &kernels;
  ThreadScratch &scratch;
  const Gemm<T> &p;
  ProductMethod method;
  T *panels;
  Prefetcher nextA, nextB;
};

template <class T>
ProductTile<T> tileOf(const Gemm<T> &p) {
  return {p.a.data,
          p.a.rowStride,
          p.a.columnStride,
          p.b.data,
          p.b.rowStride,
          nullptr,
          0,
          p.c.data,
          p.c.rowStride,
          p.depth,
          0,
          p.accumulate};
}

/// Takes as many rows of b at a time as the processor can follow in memory.
template <class T>
void multiplyRow(const Microkernels<T> &kernels, const Gemm<T> &p) {
  const Index step = p.columns > 8 * kernels.lanes ? 8 : 64;
  ProductTile<T> tile = tileOf(p);
  for (Index k = 0; k < p.depth; k += step, tile.accumulate = true) {
    tile.a = at(p.a, 0, k);
    tile.b = at(p.b, k, 0);
    tile.depth = std::min(step, p.depth - k);
    kernels.rowProduct(tile, p.columns);
  }
}

template <class T>
void multiplyAsDots(const Microkernels<T> &kernels, const Gemm<T> &p) {
  Index offsets[maxDotSide];
  for (int column = 0; column < maxDotSide; ++column)
    offsets[column] = column * p.b.columnStride;
  for (const Range depth : Pieces(ceilDiv(p.depth, 16), 256)) {
    const Index first = 16 * depth.first;
    for (const Range columns : Pieces(p.columns, kernels.dotSide))
      multiplyDots(kernels,
                   {p.a.data + first, p.a.rowStride,
                    p.b.data + first + columns.first * p.b.columnStride,
                    offsets, at(p.c, 0, columns.first), p.c.rowStride,
                    p.c.columnStride,
                    std::min(16 * depth.size, p.depth - first),
                    p.accumulate || first > 0},
                   p.rows, columns.size);
  }
}

} // namespace

template <class T>
void multiplyBlocks(const Microkernels<T> &kernels, ThreadScratch &scratch,
                    const Gemm<T> &p, ProductMethod method, T *panels) {
  if (method == ProductMethod::Dots)
    multiplyAsDots(kernels, p);
  else if (method == ProductMethod::Row)
    multiplyRow(kernels, p);
  else if (method == ProductMethod::InPlace && p.rows <= 64 &&
           p.depth <= blockDepth)
    multiplyTiles(kernels, tileOf(p), p.rows, p.columns);
  else
    TiledProduct<T>(kernels, scratch, p, method, panels).run();
}

template <class T>
void multiplyTiles(const Microkernels<T> &kernels, ProductTile<T> tile,
                   Index rows, Index columns) {
  const T *const a = tile.a, *const b = tile.b;
  T *const c = tile.c;
  const auto &table = tile.bOffsets ? kernels.gatheredProduct : kernels.product;
  forEachPanel(kernels, columns, [&](Range panel, Index vectors) {
    tile.b = b + panel.first;
    tile.lastLanes =
        static_cast<int>(panel.size - (vectors - 1) * kernels.lanes);
    for (const Range some : Pieces(rows, kernels.tileRows[vectors - 1])) {
      tile.a = a + some.first * tile.aRowStride;
      tile.c = c + some.first * tile.cStride + panel.first;
      table[vectors - 1][some.size - 1](tile);
    }
  });
}

template <class T>
void multiplyDots(const Microkernels<T> &kernels, DotTile<T> tile, Index rows,
                  Index columns) {
  if (columns == 1 && rows >= 8) {
    const Index done = rows / 8 * 8;
    kernels.columnProduct(tile, done);
    tile.a += done * tile.aStride;
    tile.c += done * tile.cRowStride;
    rows -= done;
  }
  const DotTile<T> whole = tile;
  const Pieces across(columns, kernels.dotSide);
  for (const Range some : Pieces(rows, kernels.dotSide)) {
    tile.a = whole.a + some.first * whole.aStride;
    for (const Range others : across) {
      tile.bOffsets = whole.bOffsets + others.first;
      tile.c = whole.c + some.first * whole.cRowStride +
               others.first * whole.cColumnStride;
      kernels.dots[some.size - 1][others.size - 1](tile);
    }
  }
}

#define CROTON_INSTANTIATE(T)                                                  \
  template void multiplyBlocks(const Microkernels<T> &, ThreadScratch &,       \
                               const Gemm<T> &, ProductMethod, T *);           \
  template void multiplyTiles(const Microkernels<T> &, ProductTile<T>, Index,  \
                              Index);                                          \
  template void multiplyDots(const Microkernels<T> &, DotTile<T>, Index, Index);
CROTON_INSTANTIATE(float)
CROTON_INSTANTIATE(double)

} // namespace croton::rt::cpu
