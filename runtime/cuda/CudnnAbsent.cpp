// Replaces Cudnn.cpp for a model without convolutions, which then builds and
// runs where cuDNN is not installed.
#include "cuda/Cudnn.h"

namespace croton::rt::cuda {

class Cudnn::Library {};

Cudnn::Cudnn(Stream &, bool) {}
Cudnn::~Cudnn() = default;

const Cudnn::Plan *Cudnn::plan(const CudnnProblem &) { return nullptr; }
Index Cudnn::workspaceBytes(const Plan &) { return 0; }
void Cudnn::run(const Plan &, void *const (&)[3], void *) {}

size_t Cudnn::planCount() const { return 0; }
void Cudnn::forgetPlans() {}

} // namespace croton::rt::cuda
