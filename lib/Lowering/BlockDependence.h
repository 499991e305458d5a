// What the ops of one block need from each other.
#ifndef CROTON_LOWERING_BLOCKDEPENDENCE_H
#define CROTON_LOWERING_BLOCKDEPENDENCE_H

#include "Graph/GraphOps.h"

namespace croton {

/// The op's operands, then the values that its regions use from outside.
llvm::SmallVector<mlir::Value> getUsedValues(mlir::Operation *op);

/// Whether later ops may rely on this one without using its results: it checks
/// or defines sizes.
bool isBarrier(mlir::Operation *op);

/// Whether an op gives its elements without reading any tensor.
bool isSource(mlir::Operation *op);

/// The state argument or carry that a terminator's operand replaces, for each.
llvm::SmallVector<mlir::Value> getReplacedArguments(mlir::Block &block);

} // namespace croton

#endif
