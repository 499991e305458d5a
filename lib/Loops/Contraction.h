// Ops whose sum over the steps of a scan is one larger op of the same kind.
#ifndef CROTON_LOOPS_CONTRACTION_H
#define CROTON_LOOPS_CONTRACTION_H

#include "Analysis/StepDependence.h"
#include "Loops/Batcher.h"

namespace croton::graph {

/// The values of which that larger op needs every step. None where the op is no
/// GEMM, outer product, filter gradient or scatter that increments.
llvm::SmallVector<mlir::Value> getContracted(mlir::Operation *op,
                                             const StepDependence &dependence);

/// Builds the larger op. `base` is what a scatter adds to.
mlir::Value contract(Batcher &batcher, mlir::Operation *op, mlir::Value base,
                     const SizeRanges &ranges);

} // namespace croton::graph

#endif
