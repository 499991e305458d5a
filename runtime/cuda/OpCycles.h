// What a persistent kernel adds to the profile.
#ifndef CROTON_RUNTIME_CUDA_OPCYCLES_H
#define CROTON_RUNTIME_CUDA_OPCYCLES_H

namespace croton::rt::cuda {

/// One thread updates it, with atomics since it need not wait for those.
struct OpCycles {
  unsigned long long cycles, calls;
};

} // namespace croton::rt::cuda

#endif
