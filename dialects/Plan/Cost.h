// The work that a launch does.
#ifndef CROTON_PLAN_COST_H
#define CROTON_PLAN_COST_H

#include "Plan/PlanOps.h"

namespace croton::plan {

/// Rough scalar operations at one point, with costly functions weighted.
int64_t costOfPoint(KernelOp kernel);

/// For one execution of a launch. `work` weights flops as costOfPoint does.
struct Cost {
  Extent flops, bytes, work;
};
Cost costOf(mlir::Operation *launch);

/// A rough count of the scalar operations in one pass through the region of a
/// loop or a bundle. In a loop that teams share, it is for one row.
int64_t estimateStep(mlir::Operation *op);

/// Whether each step of the GEMM's own loop multiplies by the same b.
bool reusesB(GemmOp gemm);
/// The bytes of all such operands in `op`.
Extent weightBytesOf(mlir::Operation *op);

} // namespace croton::plan

#endif
