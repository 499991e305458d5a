#ifndef CROTON_PLACEMENT_PASSES_TD
#define CROTON_PLACEMENT_PASSES_TD

include "mlir/Pass/PassBase.td"

def Place : Pass<"croton-place", "::mlir::func::FuncOp"> {
  let summary = "Moves ops onto the device, and transfers out of loops";
  let description = [{
    Every op moves to the device, except those marked `graph.pinned`, each of
    which gets a remark. All transfers are dropped and made again where they are
    needed, once for each value and as far out of loops as the value is: before
    the loop for a captured value or a whole sequence, and after it for a stack.

    Inside a loop, the carries and cheap ops around a pinned op go to the host
    with it, where that leaves less to transfer in each step. The transfers of
    values that the body computes leave with `--croton-hoist-invariants`,
    `--croton-batch-before` and `--croton-batch-after`.
  }];
}

#endif
