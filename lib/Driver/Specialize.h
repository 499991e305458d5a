// Applies --shape and --dim to a graph.
#ifndef CROTON_DRIVER_SPECIALIZE_H
#define CROTON_DRIVER_SPECIALIZE_H

#include "driver/RunOptions.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace croton::driver {

/// Replaces each size that has one value left, and bounds the others. Throws an
/// rt::Error where the options contradict the model or each other.
void specialize(mlir::func::FuncOp function, const rt::SizeOptions &options);

/// The values that one of the function's bound sizes may take.
rt::SizeOptions::Range getRangeOf(mlir::func::FuncOp function,
                                  llvm::StringRef size);

} // namespace croton::driver

#endif
