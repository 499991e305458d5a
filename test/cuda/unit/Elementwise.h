// Small functors that several tests use.
#ifndef CROTON_TEST_CUDA_UNIT_ELEMENTWISE_H
#define CROTON_TEST_CUDA_UNIT_ELEMENTWISE_H

#include "common/Kernel.h"

namespace croton::rt::cuda::test {

struct Elementwise {
  Index count;
  using Counter = Index;
  static constexpr int rank = 1, cost = 2;
  CROTON_INLINE Counter extent(int) const { return count; }
};

struct ScaleAndAdd : Elementwise {
  const float *in;
  float *out;
  float scale, addend;
  CROTON_INLINE void operator()(const Counter *i) const {
    out[i[0]] = scale * in[i[0]] + addend;
  }
};

} // namespace croton::rt::cuda::test

#endif
