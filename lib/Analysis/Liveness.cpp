#include "Analysis/Liveness.h"

#include "Analysis/StepDependence.h"

using namespace mlir;

namespace croton::graph {

Liveness::Liveness(Operation *function) {
  ops.insert(function->getParentOp());
  mark(function);
  function->walk([&](Operation *op) {
    if (isa<RequireOp>(op) || definesSize(op))
      mark(op);
  });
  while (!pending.empty())
    markSources(pending.pop_back_val());
}

void Liveness::mark(Value value) {
  if (value && values.insert(value).second)
    pending.push_back(value);
}

void Liveness::mark(Operation *op) {
  if (!op || !ops.insert(op).second)
    return;
  mark(op->getParentOp());
  if (auto scan = dyn_cast<ScanOp>(op)) {
    ops.insert(&scan.getBody()->back());
    return mark(scan.getExitTest());
  }
  for (Value operand : op->getOperands())
    mark(operand);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      mark(&block.back());
}

void Liveness::markSources(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto scan = dyn_cast<ScanOp>(argument.getOwner()->getParentOp());
    if (!scan)
      return;
    unsigned k = argument.getArgNumber();
    mark(scan->getOperand(k));
    if (k < scan.getNumCarries())
      mark(scan.getFinal()[k]);
    return;
  }
  mark(value.getDefiningOp());
  if (auto scan = value.getDefiningOp<ScanOp>()) {
    unsigned k = cast<OpResult>(value).getResultNumber();
    mark(scan.getBody()->back().getOperand(k));
    if (k < scan.getNumCarries())
      mark(scan.getCarries()[k]);
  }
}

} // namespace croton::graph
