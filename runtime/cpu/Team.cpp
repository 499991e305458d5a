#include "cpu/Team.h"

#include "cpu/Convolution.h"
#include "cpu/Gemm.h"
#include "cpu/Workspace.h"

namespace croton::rt::cpu {

Team::Team() : workspace(new Workspace(1, /*splitsSums=*/false)) {}

Team::Team(int threads)
    : workspace(new Workspace(threads, /*splitsSums=*/true)) {}

Team::~Team() { delete workspace; }

template <class T>
void Team::gemm(OpId op, const Gemm<T> &product) {
  const OpTimer timer(times, op);
  PackedOperand *packed = nullptr;
  if (product.reusesB) {
    if (static_cast<size_t>(op) >= workspace->packed.size())
      workspace->packed.resize(op + 1);
    packed = &workspace->packed[op];
    packed->valid = packed->valid && product.sameB;
  }
  multiply(*workspace, product, packed);
}

template <class T>
void Team::convolve(OpId op, const Convolution<T> &convolution) {
  const OpTimer timer(times, op);
  cpu::convolve(*workspace, convolution);
}

template void Team::gemm(OpId, const Gemm<float> &);
template void Team::gemm(OpId, const Gemm<double> &);
template void Team::convolve(OpId, const Convolution<float> &);
template void Team::convolve(OpId, const Convolution<double> &);

} // namespace croton::rt::cpu
