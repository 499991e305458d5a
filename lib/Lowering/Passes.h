// The passes from an optimised graph to a plan.
#ifndef CROTON_LOWERING_PASSES_H
#define CROTON_LOWERING_PASSES_H

#include "mlir/Pass/Pass.h"

namespace croton {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Lowering/Passes.h.inc"

} // namespace croton

#endif
