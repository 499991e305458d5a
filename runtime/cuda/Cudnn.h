// Convolutions through cuDNN.
#ifndef CROTON_RUNTIME_CUDA_CUDNN_H
#define CROTON_RUNTIME_CUDA_CUDNN_H

#include "common/Library.h"
#include "cuda/Stream.h"

#include <memory>

namespace croton::rt::cuda {

/// A convolution in the form that cuDNN takes: two or three spatial axes, no
/// empty axis, no negative padding, and tensors that are packed row-major, all
/// with their channels first or all with them last. It is all Index, so that
/// equal problems have equal bytes.
struct CudnnProblem {
  static constexpr int maxRank = 2 + maxSpatialRank;
  struct Tensor {
    Index extents[maxRank], strides[maxRank], alignment;
  };

  Index kind, elementBytes, spatialRank;
  /// The input, the filter and the output.
  Tensor tensors[3];
  Index stride[maxSpatialRank], dilation[maxSpatialRank];
  Index padBefore[maxSpatialRank], padAfter[maxSpatialRank];

  /// Which of the tensors is written.
  int result() const {
    const auto given = static_cast<ConvolutionKind>(kind);
    return given == ConvolutionKind::InputGradient    ? 0
           : given == ConvolutionKind::FilterGradient ? 1
                                                      : 2;
  }
};

class Cudnn {
public:
  struct Plan;

  Cudnn(Stream &stream, bool allowTf32);
  ~Cudnn();

  /// Null where no engine is both deterministic and accurate enough.
  const Plan *plan(const CudnnProblem &problem);
  static Index workspaceBytes(const Plan &plan);
  void run(const Plan &plan, void *const (&tensors)[3], void *workspace);

  size_t planCount() const;
  void forgetPlans();

private:
  class Library;
  std::unique_ptr<Library> library;
};

} // namespace croton::rt::cuda

#endif
