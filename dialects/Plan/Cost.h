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

/// A rough count of the scalar operations in one step.
int64_t estimateStep(LoopOp loop);

} // namespace croton::plan

#endif
