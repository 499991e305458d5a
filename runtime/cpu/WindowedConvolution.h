// Direct convolutions. Each task copies the window of the input that a block of
// outputs reads, with its padding, and split by the phases of the strides.
// There every tap is a constant offset, whatever the layout, stride and
// dilation.
#ifndef CROTON_RUNTIME_CPU_WINDOWEDCONVOLUTION_H
#define CROTON_RUNTIME_CPU_WINDOWEDCONVOLUTION_H

#include "cpu/ConvolutionGeometry.h"
#include "cpu/Microkernels.h"

namespace croton::rt::cpu {

struct Workspace;

// No size is 0.

template <class T>
void computeOutputInWindows(Workspace &workspace,
                            const ConvolutionProblem<T> &problem);

template <class T>
void computeFilterInWindows(Workspace &workspace,
                            const ConvolutionProblem<T> &problem);

/// An estimate, to compare with unfoldedCycles().
template <class T>
double windowedCycles(const Microkernels<T> &kernels,
                      const ConvolutionProblem<T> &problem, bool toFilter);

} // namespace croton::rt::cpu

#endif
