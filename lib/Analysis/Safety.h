// Whether an op may run where it would not have run.
#ifndef CROTON_ANALYSIS_SAFETY_H
#define CROTON_ANALYSIS_SAFETY_H

#include "Common/SizeRanges.h"
#include "Graph/GraphOps.h"

namespace croton::graph {

/// Whether each size of the op's results is one of an operand's, or else
/// provably not negative.
bool hasValidSizes(mlir::Operation *op, const SizeRanges &ranges);

/// Whether `ranges` alone prove that the op neither fails nor reads out of
/// bounds. Any other op may rely on a `require` before it, or on the loop
/// around it having a step.
bool isSafeAnywhere(mlir::Operation *op, const SizeRanges &ranges);

} // namespace croton::graph

#endif
