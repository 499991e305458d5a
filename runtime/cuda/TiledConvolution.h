// Convolutions with few channels, which leave a library's matrix tiles nearly
// empty. A thread keeps a column of the image in registers and slides a column
// of the filter down it, so each load serves many multiplications, and
// neighbouring threads read neighbouring columns. Strides and dilations are 1.
#ifndef CROTON_RUNTIME_CUDA_TILEDCONVOLUTION_H
#define CROTON_RUNTIME_CUDA_TILEDCONVOLUTION_H

#include "common/DirectConvolution.h"
#include "cuda/Tile.h"

namespace croton::rt::cuda {

using TiledView = ConvolutionView<float, int32_t>;

/// What a thread takes at a time: output rows, output channels and filter rows.
template <int Rows, int Channels, int Taps>
struct ConvolutionTile {
  static constexpr int rows = Rows, channels = Channels, taps = Taps;
  static constexpr int window = Rows + Taps - 1;

  /// Roughly the instructions that `view` takes in such tiles.
  static Index work(const TiledView &view) {
    const TiledView::Axis &down = view.axes[1];
    return Index(ceilDiv(down.output, Rows)) * ceilDiv(down.filter, Taps) *
           ceilDiv(view.outputChannels, Channels) *
           (Rows * Channels * Taps + 3 * (window + Channels * Taps));
  }

  /// Bit n says whether input row `top + n` exists, for the first `count`.
  static CROTON_INLINE unsigned rowsInside(int top, int count, int height) {
    const int first = smaller(atLeastZero(-top), count);
    const int end = smaller(atLeastZero(height - top), count);
    return ((1U << end) - 1) & ~((1U << first) - 1);
  }

  static CROTON_INLINE Tile<float, window>
  loadColumn(const TiledView::Tensor &image, int offset, unsigned inside) {
    Tile<float, window> column;
    CROTON_UNROLL
    for (int n = 0; n < window; ++n)
      column.at[n] =
          inside >> n & 1 ? image.data[offset + n * image.space[1]] : 0;
    return column;
  }
};

/// Keeps (batch, group, channel tile, plane, row tile, column) and reduces
/// (input channel, filter plane).
template <class Shape>
struct TiledForward {
  TiledView view;
  int channelTiles = ceilDiv(view.outputChannels, Shape::channels);
  int rowTiles = ceilDiv(view.axes[1].output, Shape::rows);

  using Counter = int32_t;
  using Reducer = TileSum<float, Shape::channels * Shape::rows>;
  using Value = typename Reducer::Value;
  static constexpr int rank = 8, leadingRank = 6, cost = 1000;

  CROTON_INLINE Counter extent(int axis) const {
    const Counter extents[] = {view.batch,         view.groups,
                               channelTiles,       view.axes[0].output,
                               rowTiles,           view.axes[2].output,
                               view.inputChannels, view.axes[0].filter};
    return extents[axis];
  }

  CROTON_INLINE Value load(const Counter *i) const {
    const TiledView::Axis &down = view.axes[1], &across = view.axes[2];
    const TiledView::Tensor &filter = view.filter;
    Value sums = {};
    const int z = i[3] + i[7] - view.axes[0].pad;
    if (z < 0 || z >= view.axes[0].input)
      return sums;

    // Channels past the last repeat it, and are not stored.
    const float *filters[Shape::channels];
    CROTON_UNROLL
    for (int k = 0; k < Shape::channels; ++k) {
      const int channel =
          smaller(i[2] * Shape::channels + k, view.outputChannels - 1);
      filters[k] = filter.data + filter.offset(channel, i[1], i[6], i[7], 0, 0);
    }

    CROTON_KEEP_ROLLED
    for (int firstTap = 0; firstTap < down.filter; firstTap += Shape::taps) {
      const int taps = smaller(down.filter - firstTap, +Shape::taps);
      const int top = i[4] * Shape::rows + firstTap - down.pad;
      const unsigned inside =
          Shape::rowsInside(top, Shape::rows + taps - 1, down.input);
      CROTON_KEEP_ROLLED
      for (int tapAcross = 0; tapAcross < across.filter; ++tapAcross) {
        const int x = i[5] + tapAcross - across.pad;
        if (x < 0 || x >= across.input)
          continue;
        const auto column = Shape::loadColumn(
            view.input, view.input.offset(i[0], i[1], i[6], z, top, x), inside);
        const int first = filter.offset(0, 0, 0, 0, firstTap, tapAcross);
        if (taps == Shape::taps)
          slide(sums, column.at, filters, first, Shape::taps);
        else
          slide(sums, column.at, filters, first, taps);
      }
    }
    return sums;
  }

  CROTON_INLINE void slide(Value &sums, const float *column,
                           const float *const *filters, int first,
                           int taps) const {
    CROTON_UNROLL
    for (int tap = 0; tap < Shape::taps; ++tap) {
      if (tap >= taps)
        break;
      CROTON_UNROLL
      for (int k = 0; k < Shape::channels; ++k) {
        const float weight = filters[k][first + tap * view.filter.space[1]];
        CROTON_UNROLL
        for (int row = 0; row < Shape::rows; ++row)
          sums.at[k * Shape::rows + row] += weight * column[row + tap];
      }
    }
  }

  CROTON_INLINE void store(const Counter *i, const Value &sums) const {
    CROTON_UNROLL
    for (int n = 0; n < Shape::channels * Shape::rows; ++n) {
      const int channel = i[2] * Shape::channels + n / Shape::rows;
      const int y = i[4] * Shape::rows + n % Shape::rows;
      if (channel < view.outputChannels && y < view.axes[1].output)
        view.output
            .data[view.output.offset(i[0], i[1], channel, i[3], y, i[5])] =
            sums.at[n];
    }
  }
};

/// Keeps (group, channel tile, input channel, filter plane, tap tile, filter
/// column) and reduces (batch, plane, column).
template <class Shape>
struct TiledFilterGradient {
  TiledView view;
  int channelTiles = ceilDiv(view.outputChannels, Shape::channels);
  int tapTiles = ceilDiv(view.axes[1].filter, Shape::taps);

  using Counter = int32_t;
  using Reducer = TileSum<float, Shape::channels * Shape::taps>;
  using Value = typename Reducer::Value;
  static constexpr int rank = 9, leadingRank = 6, cost = 1000;

  CROTON_INLINE Counter extent(int axis) const {
    const Counter extents[] = {view.groups,        channelTiles,
                               view.inputChannels, view.axes[0].filter,
                               tapTiles,           view.axes[2].filter,
                               view.batch,         view.axes[0].output,
                               view.axes[2].output};
    return extents[axis];
  }

  CROTON_INLINE Value load(const Counter *i) const {
    const TiledView::Axis &down = view.axes[1];
    const TiledView::Tensor &output = view.output;
    Value sums = {};
    const int z = i[7] + i[3] - view.axes[0].pad;
    const int x = i[8] + i[5] - view.axes[2].pad;
    if (z < 0 || z >= view.axes[0].input || x < 0 || x >= view.axes[2].input)
      return sums;

    // Channels past the last repeat it. Like taps past the last, they are not
    // stored.
    const float *gradients[Shape::channels];
    CROTON_UNROLL
    for (int k = 0; k < Shape::channels; ++k) {
      const int channel =
          smaller(i[1] * Shape::channels + k, view.outputChannels - 1);
      gradients[k] =
          output.data + output.offset(i[6], i[0], channel, i[7], 0, i[8]);
    }

    CROTON_KEEP_ROLLED
    for (int y = 0; y < down.output; y += Shape::rows) {
      const int top = y + i[4] * Shape::taps - down.pad;
      const auto column = Shape::loadColumn(
          view.input, view.input.offset(i[6], i[0], i[2], z, top, x),
          Shape::rowsInside(top, Shape::window, down.input));
      if (down.output - y >= Shape::rows)
        slide(sums, column.at, gradients, y, Shape::rows);
      else
        slide(sums, column.at, gradients, y, down.output - y);
    }
    return sums;
  }

  CROTON_INLINE void slide(Value &sums, const float *column,
                           const float *const *gradients, int y,
                           int rows) const {
    CROTON_UNROLL
    for (int row = 0; row < Shape::rows; ++row) {
      if (row >= rows)
        break;
      CROTON_UNROLL
      for (int k = 0; k < Shape::channels; ++k) {
        const float gradient = gradients[k][(y + row) * view.output.space[1]];
        CROTON_UNROLL
        for (int tap = 0; tap < Shape::taps; ++tap)
          sums.at[k * Shape::taps + tap] += gradient * column[row + tap];
      }
    }
  }

  CROTON_INLINE void store(const Counter *i, const Value &sums) const {
    CROTON_UNROLL
    for (int n = 0; n < Shape::channels * Shape::taps; ++n) {
      const int channel = i[1] * Shape::channels + n / Shape::taps;
      const int tap = i[4] * Shape::taps + n % Shape::taps;
      if (channel < view.outputChannels && tap < view.axes[1].filter)
        view.filter
            .data[view.filter.offset(channel, i[0], i[2], i[3], tap, i[5])] =
            sums.at[n];
    }
  }
};

} // namespace croton::rt::cuda

#endif
