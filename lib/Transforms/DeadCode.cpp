#include "Transforms/Sweep.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringSet.h"

using namespace croton;
using namespace croton::graph;
using namespace mlir;

/// Keeps one result at least, as a branch must.
static Operation *dropUnusedResults(IfOp op) {
  BitVector unused(op.getNumResults());
  for (OpResult result : op.getResults())
    unused[result.getResultNumber()] = result.use_empty();
  if (unused.none() || unused.all())
    return op;

  SmallVector<Value> kept;
  llvm::copy_if(op.getResults(), std::back_inserter(kept),
                [](Value result) { return !result.use_empty(); });
  graph::Builder builder(op);
  auto smaller =
      IfOp::create(builder, ValueRange(kept).getTypes(), op.getCondition());
  for (auto [to, from] : llvm::zip(smaller->getRegions(), op->getRegions())) {
    to.takeBody(from);
    to.front().back().eraseOperands(unused);
  }
  for (auto [from, to] : llvm::zip(kept, smaller.getResults()))
    from.replaceAllUsesWith(to);
  op.erase();
  return smaller;
}

/// `sizesInUse` is null where no size is defined by an op.
static void removeDeadOps(Block &block, llvm::StringSet<> *sizesInUse) {
  for (Operation *op = &block.back(), *previous; op; op = previous) {
    previous = op->getPrevNode();
    auto define = dyn_cast<DefineSizeOp>(op);
    if (define ? !sizesInUse->contains(define.getSize())
               : isOpTriviallyDead(op)) {
      op->erase();
      continue;
    }
    if (auto branch = dyn_cast<IfOp>(op))
      op = dropUnusedResults(branch);
    if (sizesInUse)
      forEachExtent(op, [&](Extent extent) {
        sizesInUse->insert_range(extent.getSymbols());
      });
    for (Region &region : op->getRegions())
      removeDeadOps(region.front(), sizesInUse);
  }
}

void transforms::removeDeadCode(func::FuncOp function) {
  bool definesSizes =
      function.walk([](DefineSizeOp) { return WalkResult::interrupt(); })
          .wasInterrupted();
  llvm::StringSet<> sizesInUse;
  removeDeadOps(function.front(), definesSizes ? &sizesInUse : nullptr);
}
