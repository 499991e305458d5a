#include "Planning/Footprint.h"
#include "Planning/Passes.h"

namespace croton {
#define GEN_PASS_DEF_PLACEBARRIERS
#include "Planning/Passes.h.inc"
} // namespace croton

using namespace mlir;
using namespace croton;
using namespace croton::plan;

/// A team's buffers share no bytes, so only ops on one buffer can conflict.
static void placeBarriers(Block &block, const ModelRanges &ranges) {
  auto addBarrierBefore = [](Operation *op) {
    OpBuilder builder(op);
    BarrierOp::create(builder, op->getLoc());
  };
  ConflictLevels levels(ranges);
  int64_t barriers = 0;
  for (Operation &op : block.without_terminator()) {
    if (levels.highestConflict(&op) == barriers) {
      addBarrierBefore(&op);
      ++barriers;
    }
    levels.add(&op, barriers);
    if (auto inner = dyn_cast<LoopOp>(op))
      placeBarriers(*inner.getBody(), ranges);
  }
  if (isa<LoopOp>(block.getParentOp()))
    addBarrierBefore(block.getTerminator());
}

namespace {

struct PlaceBarriersPass : croton::impl::PlaceBarriersBase<PlaceBarriersPass> {
  void runOnOperation() override {
    ModelRanges ranges(getOperation());
    getOperation().walk([&](Operation *op) {
      if (isRunByTeam(op))
        placeBarriers(op->getRegion(0).front(), ranges);
    });
  }
};

} // namespace
