// A convolution as a matrix product with the input's patches written out. It
// suits small images, whose rows would leave most of a vector empty.
#ifndef CROTON_RUNTIME_CPU_UNFOLDEDCONVOLUTION_H
#define CROTON_RUNTIME_CPU_UNFOLDEDCONVOLUTION_H

#include "cpu/ConvolutionGeometry.h"

namespace croton::rt::cpu {

struct Workspace;

/// No size is 0. An input gradient is added to the input.
template <class T>
void convolveUnfolded(Workspace &workspace,
                      const ConvolutionProblem<T> &problem,
                      ConvolutionKind kind);

/// An estimate, to compare with windowedCycles().
double unfoldedCycles(const Geometry &geometry, int lanes);

} // namespace croton::rt::cpu

#endif
