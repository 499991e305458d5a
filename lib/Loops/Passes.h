// The passes that rewrite scans.
#ifndef CROTON_LOOPS_PASSES_H
#define CROTON_LOOPS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace croton {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Loops/Passes.h.inc"

} // namespace croton

#endif
