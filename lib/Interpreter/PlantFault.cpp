#include "Interpreter/Passes.h"

namespace croton {
#define GEN_PASS_DEF_PLANTFAULT
#include "Interpreter/Passes.h.inc"
} // namespace croton

using namespace mlir;

namespace {
struct PlantFaultPass : croton::impl::PlantFaultBase<PlantFaultPass> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (op->hasAttr("interpreter.fault") && op->getNumResults() == 1 &&
          op->getNumOperands() > 0)
        op->getResult(0).replaceAllUsesWith(op->getOperands().back());
    });
  }
};
} // namespace
