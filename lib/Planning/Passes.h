// The passes that improve a plan.
#ifndef CROTON_PLANNING_PASSES_H
#define CROTON_PLANNING_PASSES_H

#include "mlir/Pass/Pass.h"

namespace croton {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Planning/Passes.h.inc"

} // namespace croton

#endif
