#include "Analysis/StepDependence.h"
#include "Loops/Batcher.h"
#include "Loops/Rewrites.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace croton::graph {

/// The ops that depend on no carry and could run before the loop.
static SetVector<Operation *> findMovable(ScanOp scan, const Batcher &batcher,
                                          const MemoryBudget &budget) {
  StepDependence dependence(scan);
  auto varies = [&](Value value) { return dependence.varies(value); };
  SetVector<Operation *> movable;
  auto isAvailable = [&](Value value) {
    return !isInside(scan, value) || isa<BlockArgument>(value) ||
           movable.contains(value.getDefiningOp());
  };
  for (Operation &op : scan.getBody()->without_terminator())
    if (dependence.of(&op) != Variation::Recurrent &&
        llvm::all_of(inputsOf(&op), isAvailable) && budget.fits(&op) &&
        batcher.canMove(&op, varies))
      movable.insert(&op);
  return movable;
}

/// The movable ops whose results the loop should read instead of computing.
static DenseSet<Operation *> chooseSources(ArrayRef<Operation *> movable,
                                           MemoryBudget &budget) {
  DenseSet<Operation *> chosen;
  // The bytes a step that the loop reads for the sake of this value alone.
  DenseMap<Value, int64_t> streamed;
  for (Operation *op : movable) {
    int64_t read = 0, written = 0;
    for (Value operand : op->getOperands())
      read += operand.hasOneUse() ? streamed.lookup(operand) : 0;
    for (Value result : op->getResults())
      written += estimateBytes(result);
    if ((written < read && !isView(op)) ||
        (gainsFromBatching(op) && budget.reserve(op->getResults()))) {
      chosen.insert(op);
      read = written;
    }
    if (op->getNumResults() == 1)
      streamed[op->getResult(0)] = read;
  }
  return chosen;
}

/// Checks of indices made from the step's number. Outside, bounds often prove
/// them. A check of data stays, so that its error names the step.
static SmallVector<Operation *>
findCounterChecks(ScanOp scan, ArrayRef<Operation *> movable) {
  DenseSet<Value> counters;
  for (auto [row, all] : llvm::zip(scan.getSequenceRows(), scan.getSequences()))
    if (stripViews(all).getDefiningOp<IotaOp>())
      counters.insert(row);
  SmallVector<Operation *> checks;
  for (Operation *op : movable)
    if (llvm::all_of(inputsOf(op), [&](Value input) {
          return !isInside(scan, input) || counters.contains(input);
        })) {
      counters.insert_range(op->getResults());
      if (isa<CheckIndexOp>(op))
        checks.push_back(op);
    }
  return checks;
}

void batchBefore(ScanOp scan, const ScanContext &context) {
  if (scan.getTaken())
    return;
  ScanEditor editor(scan);
  Batcher batcher(editor, Batcher::Side::Before, context.ranges);
  MemoryBudget budget(scan, context.memoryLimit);
  SetVector<Operation *> movable = findMovable(scan, batcher, budget);
  DenseSet<Operation *> sources = chooseSources(movable.getArrayRef(), budget);
  sources.insert_range(findCounterChecks(scan, movable.getArrayRef()));

  // Copies that nothing comes to use are removed with the other dead ops.
  for (Operation *op : movable)
    batcher.move(op);
  batcher.replaceStacks(
      [&](Value row) { return movable.contains(row.getDefiningOp()); });
  for (Operation *op : movable)
    if (sources.contains(op))
      for (Value result : op->getResults())
        result.replaceAllUsesWith(
            editor.addSequence(batcher.all(result), batcher.isReversed()));
  editor.commit();
}

} // namespace croton::graph
