// The walks that simplification is made of. Each is linear in the ops.
#ifndef CROTON_TRANSFORMS_SWEEP_H
#define CROTON_TRANSFORMS_SWEEP_H

#include "Transforms/Rules.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace croton::transforms {

/// One forward walk. Each op merges with an equal one or takes the first rule
/// that applies, and the ops that a rule makes are visited next. Returns
/// whether anything changed.
bool sweep(mlir::func::FuncOp function, llvm::ArrayRef<Rules> families,
           bool usesAreKnown);

/// One backward walk that erases ops, sizes and branch results nobody uses.
void removeDeadCode(mlir::func::FuncOp function);

/// Tests the sizes of the inputs first, then writes every extent in the
/// simplest form that their bounds allow.
void normalizeSizes(mlir::func::FuncOp function);

/// Drops the conditions that `ranges` proves and adds the others to it. Returns
/// whether any is left.
bool assumeRequirement(graph::RequireOp op, SizeRanges &ranges);

} // namespace croton::transforms

#endif
