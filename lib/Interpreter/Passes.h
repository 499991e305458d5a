// Passes for tests.
#ifndef CROTON_INTERPRETER_PASSES_H
#define CROTON_INTERPRETER_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace croton {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Interpreter/Passes.h.inc"

} // namespace croton

#endif
