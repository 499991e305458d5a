// Matrix products.
#ifndef CROTON_RUNTIME_CPU_GEMM_H
#define CROTON_RUNTIME_CPU_GEMM_H

#include "common/Library.h"

namespace croton::rt::cpu {

struct PackedOperand;
struct Workspace;

/// `packed`, if given, may keep b for the next call. It must be marked invalid
/// when b changes.
template <class T>
void multiply(Workspace &workspace, Gemm<T> product, PackedOperand *packed);

} // namespace croton::rt::cpu

#endif
