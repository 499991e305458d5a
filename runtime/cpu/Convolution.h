// Convolutions and their two gradients.
#ifndef CROTON_RUNTIME_CPU_CONVOLUTION_H
#define CROTON_RUNTIME_CPU_CONVOLUTION_H

#include "common/Library.h"

namespace croton::rt::cpu {

struct Workspace;

enum class ConvolutionMethod : uint8_t { Cheapest, Windowed, Unfolded };

/// Only tests and benchmarks choose a method.
template <class T>
void convolve(Workspace &workspace, const Convolution<T> &convolution,
              ConvolutionMethod method = ConvolutionMethod::Cheapest);

} // namespace croton::rt::cpu

#endif
