// Prints the functions that call the device.
#ifndef CROTON_EMIT_STEPS_H
#define CROTON_EMIT_STEPS_H

#include "Emit/Functors.h"
#include "Emit/Weights.h"

#include "llvm/ADT/SetVector.h"

namespace croton::emit {

struct Steps {
  /// The functors, `step`, and `prepare` where there is one.
  Code code;
  /// The rows of Program::ops.
  llvm::SetVector<mlir::Operation *> ops;
  Messages messages;
  bool hasPrepare = false, isReplayable = true;
};

void writeSteps(plan::ModelOp model, const Weights &weights, Steps &steps);

/// Declares the named sizes from `const Index *sizes`, and with `offsets` the
/// places in the arenas too.
void declareSizes(Code &code, plan::ModelOp model, bool offsets);

/// Whether it uses a symbol that declareSizes() does not declare.
bool isLate(plan::ModelOp model, Extent extent);

} // namespace croton::emit

#endif
