#include "cuda/Convolve.h"

#include "cuda/TiledConvolution.h"

#include <utility>

namespace croton::rt::cuda {
namespace {

bool fitsTiles(const ConvolutionView<float> &view) {
  // Offsets are 32 bits wide, and a tile reaches a little outside its image.
  constexpr double limit = 1 << 30;
  double inputs = 1. * view.batch * view.groups * view.inputChannels;
  double outputs = 1. * view.batch * view.groups * view.outputChannels;
  double taps = 1. * view.groups * view.inputChannels * view.outputChannels;
  for (const auto &axis : view.axes) {
    if (axis.stride != 1 || axis.dilation != 1)
      return false;
    inputs *= axis.input;
    outputs *= axis.output;
    taps *= axis.filter;
  }
  const auto &down = view.axes[1];
  const double overhang =
      (32. + down.filter + down.output + larger(down.pad, -down.pad)) *
      larger(view.input.space[1], view.output.space[1]);
  return larger(larger(inputs, outputs), larger(taps, overhang)) < limit &&
         inputs * outputs * taps > 0;
}

/// An input gradient is a convolution of the output with the mirrored filter.
void turnAround(TiledView &view) {
  std::swap(view.input, view.output);
  std::swap(view.inputChannels, view.outputChannels);
  std::swap(view.filter.outer, view.filter.channel);
  for (int n = 0; n < maxSpatialRank; ++n) {
    TiledView::Axis &axis = view.axes[n];
    std::swap(axis.input, axis.output);
    axis.pad = axis.filter - 1 - axis.pad;
    view.filter.data += (axis.filter - 1) * view.filter.space[n];
    view.filter.space[n] *= -1;
  }
}

/// Launches with the shape that wastes least.
template <class Shape, class... Others>
void launchBest(Launcher &launcher, const TiledView &view, bool toFilter) {
  if constexpr (sizeof...(Others) > 0)
    if (((Others::work(view) < Shape::work(view)) || ...))
      return launchBest<Others...>(launcher, view, toFilter);
  if (toFilter)
    launcher.reduceRows(TiledFilterGradient<Shape>{view});
  else
    launcher.reduceColumns(TiledForward<Shape>{view});
}

} // namespace

bool convolveInTiles(Launcher &launcher,
                     const Convolution<float> &convolution) {
  if (!fitsTiles(ConvolutionView<float>(convolution)))
    return false;
  TiledView view(convolution);
  if (convolution.kind == ConvolutionKind::InputGradient)
    turnAround(view);
  launchBest<ConvolutionTile<10, 1, 9>, ConvolutionTile<6, 5, 7>,
             ConvolutionTile<8, 4, 3>>(
      launcher, view, convolution.kind == ConvolutionKind::FilterGradient);
  return true;
}

} // namespace croton::rt::cuda
