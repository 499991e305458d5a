// The pass that decides what runs on the host.
#ifndef CROTON_PLACEMENT_PASSES_H
#define CROTON_PLACEMENT_PASSES_H

#include "mlir/Pass/Pass.h"

namespace croton {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Placement/Passes.h.inc"

} // namespace croton

#endif
