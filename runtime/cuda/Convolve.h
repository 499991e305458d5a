// The three ways to convolve on a GPU, and the choice between them.
#ifndef CROTON_RUNTIME_CUDA_CONVOLVE_H
#define CROTON_RUNTIME_CUDA_CONVOLVE_H

#include "cuda/Cudnn.h"
#include "cuda/Launcher.h"

namespace croton::rt::cuda {

/// Takes the way that is fastest for the shape. The shape alone decides, so
/// every run gives the same bits.
template <class T>
void convolve(Launcher &launcher, Cudnn &cudnn,
              const Convolution<T> &convolution);

/// Takes any convolution.
template <class T>
void convolveAsSums(Launcher &launcher, const Convolution<T> &convolution);

// These do nothing, and return false, for a convolution that they do not take.

bool convolveInTiles(Launcher &launcher, const Convolution<float> &convolution);

template <class T>
bool convolveWithCudnn(Launcher &launcher, Cudnn &cudnn,
                       const Convolution<T> &convolution);

} // namespace croton::rt::cuda

#endif
