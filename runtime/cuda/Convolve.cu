#include "cuda/Convolve.h"

namespace croton::rt::cuda {

template <class T>
void convolveAsSums(Launcher &launcher, const Convolution<T> &convolution) {
  convolveDirectly<Index>(launcher, convolution);
}

/// cuDNN's kernels are matrix products, with the result's channels along one
/// side. They win once there are enough of those to fill their tiles.
template <class T>
static bool suitsTiles(ConvolutionKind kind, const ConvolutionView<T> &view) {
  const Index inputs = view.inputChannels, outputs = view.outputChannels;
  if (view.axes[1].filter < 3)
    return false;
  if (kind == ConvolutionKind::FilterGradient)
    return smaller(inputs, outputs) <= 16;
  return (kind == ConvolutionKind::Forward ? outputs : inputs) < 16;
}

template <class T>
void convolve(Launcher &launcher, Cudnn &cudnn,
              const Convolution<T> &convolution) {
  const ConvolutionView<T> view(convolution);
  double products =
      1. * view.batch * view.groups * view.inputChannels * view.outputChannels;
  for (const auto &axis : view.axes)
    products *= 1. * axis.filter * axis.output;
  if (products < 1e6)
    return convolveAsSums(launcher, convolution);

  const auto inTiles = [&] {
    if constexpr (std::is_same_v<T, float>)
      return convolveInTiles(launcher, convolution);
    else
      return false;
  };
  if (!(suitsTiles(convolution.kind, view) && inTiles()) &&
      !convolveWithCudnn(launcher, cudnn, convolution) && !inTiles())
    convolveAsSums(launcher, convolution);
}

template void convolveAsSums(Launcher &, const Convolution<float> &);
template void convolveAsSums(Launcher &, const Convolution<double> &);
template void convolve(Launcher &, Cudnn &, const Convolution<float> &);
template void convolve(Launcher &, Cudnn &, const Convolution<double> &);

} // namespace croton::rt::cuda
