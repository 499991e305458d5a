// Describes convolutions briefly, for tests and benchmarks.
#ifndef CROTON_TEST_CUDA_UNIT_CONVOLUTIONS_H
#define CROTON_TEST_CUDA_UNIT_CONVOLUTIONS_H

#include "common/Library.h"

#include <string>
#include <vector>

namespace croton::rt::cuda::test {

struct ConvolutionCase {
  struct Axis {
    Index input, filter, padBefore = 0, padAfter = padBefore, stride = 1,
                         dilation = 1;
  };

  /// The channels are those of one group.
  Index batch, groups, inputChannels, outputChannels;
  std::vector<Axis> axes;
  /// Outermost first, from g (group), n (batch, or a filter's output channel),
  /// c (channel) and the digits of the spatial axes.
  std::string imageOrder = "ngc012", filterOrder = "gnc012";

  ConvolutionShape shape() const {
    ConvolutionShape shape = {};
    shape.rank = static_cast<int>(axes.size());
    shape.batch = batch;
    shape.groups = groups;
    shape.inputChannels = groups * inputChannels;
    shape.outputChannels = groups * outputChannels;
    for (int n = 0; n < shape.rank; ++n) {
      const Axis &axis = axes[n];
      const Index room = axis.input + axis.padBefore + axis.padAfter -
                         (axis.filter - 1) * axis.dilation - 1;
      shape.input[n] = axis.input;
      shape.filter[n] = axis.filter;
      shape.output[n] = atLeastZero(floorDiv(room, axis.stride) + 1);
      shape.stride[n] = axis.stride;
      shape.dilation[n] = axis.dilation;
      shape.padBefore[n] = axis.padBefore;
    }
    return shape;
  }

  /// Without data. Writes the elements of the input, the filter and the output.
  template <class T>
  Convolution<T> describe(ConvolutionKind kind, Index (&counts)[3]) const {
    const ConvolutionShape sizes = shape();
    return {
        kind, sizes,
        layOut<T>(imageOrder, batch, inputChannels, sizes.input, counts[0]),
        layOut<T>(filterOrder, outputChannels, inputChannels, sizes.filter,
                  counts[1]),
        layOut<T>(imageOrder, batch, outputChannels, sizes.output, counts[2])};
  }

private:
  template <class T>
  Strided<T> layOut(const std::string &order, Index outer, Index channels,
                    const Index *space, Index &count) const {
    Strided<T> tensor = {};
    count = 1;
    const auto place = [&](Index &stride, Index extent) {
      stride = extent == 1 ? 0 : count;
      count *= extent;
    };
    for (auto name = order.rbegin(); name != order.rend(); ++name) {
      if (*name == 'g')
        place(tensor.groupStride, groups);
      else if (*name == 'n')
        place(tensor.strides[0], outer);
      else if (*name == 'c')
        place(tensor.strides[1], channels);
      else if (const size_t axis = *name - '0'; axis < axes.size())
        place(tensor.strides[2 + axis], space[axis]);
    }
    return tensor;
  }
};

/// Which of the input, the filter and the output is written.
inline int resultOf(ConvolutionKind kind) {
  return (static_cast<int>(kind) + 2) % 3;
}

inline constexpr ConvolutionKind convolutionKinds[] = {
    ConvolutionKind::Forward, ConvolutionKind::InputGradient,
    ConvolutionKind::FilterGradient};

} // namespace croton::rt::cuda::test

#endif
