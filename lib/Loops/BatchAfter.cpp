#include "Analysis/StepDependence.h"
#include "Loops/Batcher.h"
#include "Loops/Rewrites.h"

#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;

namespace croton::graph {

/// The ops that could run after the loop, together with all their users.
static DenseSet<Operation *> findMovable(ScanOp scan,
                                         const StepDependence &dependence,
                                         const Batcher &batcher,
                                         const MemoryBudget &budget) {
  auto varies = [&](Value value) { return dependence.varies(value); };
  Block *body = scan.getBody();
  DenseSet<Operation *> movable{&body->back()};
  auto isMovable = [&](Operation *user) {
    return movable.contains(body->findAncestorOpInBlock(*user));
  };
  // An invariant that could not be hoisted would have to be stacked.
  auto isStuck = [&](Value input) {
    return isInside(scan, input) && !varies(input) && !getSplatValue(input);
  };
  for (Operation &op : llvm::reverse(body->without_terminator()))
    if (dependence.of(&op) != Variation::Invariant &&
        dependence.isOutputOnly(&op) &&
        llvm::all_of(op.getUsers(), isMovable) &&
        llvm::none_of(inputsOf(&op), isStuck) && budget.fits(&op) &&
        batcher.canMove(&op, varies))
      movable.insert(&op);
  return movable;
}

/// The connected groups of movable ops that hold a kernel of their own, and
/// need no more bytes stacked than they stack themselves.
static DenseSet<Operation *>
findFreeGroups(ScanOp scan, const DenseSet<Operation *> &movable,
               const Batcher &batcher) {
  llvm::EquivalenceClasses<Operation *> groups;
  SmallVector<Operation *> ops;
  for (Operation &op : scan.getBody()->without_terminator())
    if (movable.contains(&op)) {
      ops.push_back(&op);
      groups.insert(&op);
      for (Value input : inputsOf(&op))
        if (movable.contains(input.getDefiningOp()))
          groups.unionSets(&op, input.getDefiningOp());
    }

  DenseMap<Operation *, int64_t> addedBytes;
  DenseSet<Operation *> withKernel, free;
  DenseSet<std::pair<Operation *, Value>> counted;
  for (Operation *op : ops) {
    Operation *group = groups.getLeaderValue(op);
    SmallVector<Value> inputs = inputsOf(op);
    llvm::erase_if(inputs, [&](Value input) {
      return movable.contains(input.getDefiningOp());
    });
    for (Value row : batcher.findNewStacks(inputs))
      if (counted.insert({group, row}).second)
        addedBytes[group] += estimateBytes(row);
    if (needsOwnKernel(op))
      withKernel.insert(group);
  }
  for (Value row : scan.getStackRows())
    if (movable.contains(row.getDefiningOp()))
      addedBytes[groups.getLeaderValue(row.getDefiningOp())] -=
          estimateBytes(row);
  for (Operation *op : ops)
    if (Operation *group = groups.getLeaderValue(op);
        withKernel.contains(group) && addedBytes.lookup(group) <= 0)
      free.insert(op);
  return free;
}

void batchAfter(ScanOp scan, const ScanContext &context) {
  StepDependence dependence(scan);
  ScanEditor editor(scan);
  Batcher batcher(editor, Batcher::Side::After, context.ranges);
  MemoryBudget budget(scan, context.memoryLimit);
  DenseSet<Operation *> movable =
      findMovable(scan, dependence, batcher, budget);

  // An op in `costly` is, or follows, one that gains from leaving.
  DenseSet<Operation *> moved, costly = findFreeGroups(scan, movable, batcher);
  for (Operation &op : scan.getBody()->without_terminator()) {
    if (!movable.contains(&op))
      continue;
    SmallVector<Value> inputs = inputsOf(&op);
    SmallVector<Value> stacks = batcher.findNewStacks(inputs);
    // Stacking the input of a reduction would cost more than the reduction.
    bool gains =
        gainsFromBatching(&op) && (!isa<ReduceOp>(op) || stacks.empty());
    bool follows = llvm::any_of(inputs, [&](Value input) {
      return costly.contains(input.getDefiningOp());
    });
    if (gains)
      llvm::append_range(stacks, op.getResults());
    if (follows || costly.contains(&op) || (gains && budget.reserve(stacks)))
      costly.insert(&op);
    else if (!stacks.empty())
      continue;
    batcher.move(&op);
    moved.insert(&op);
  }
  batcher.replaceStacks([&](Value row) {
    Operation *op = row.getDefiningOp();
    return costly.contains(op) ||
           (moved.contains(op) && dependence.of(op) == Variation::PerStep);
  });
  editor.commit();
}

} // namespace croton::graph
