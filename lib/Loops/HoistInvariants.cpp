#include "Analysis/Safety.h"
#include "Analysis/StepDependence.h"
#include "Loops/Rewrites.h"

#include "mlir/IR/IRMapping.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace croton::graph {

static void hoistRequire(RequireOp require, ScanOp scan,
                         const SizeRanges &ranges) {
  Extent hasStep = ranges.simplify(min(scan.getSteps(), 1));
  Shape facts(require.getNonNegative());
  for (Extent &fact : facts)
    fact *= hasStep;
  require.setNonNegative(facts);
  require->moveBefore(scan);
}

/// The results that the loop should take from a guard that computes `ops`.
static SmallVector<Value> chooseGuarded(ScanOp scan, ArrayRef<Operation *> ops,
                                        const SizeRanges &ranges) {
  DenseSet<Operation *> leaving;
  auto isUsedByLoop = [&](Value value) {
    return llvm::any_of(value.getUsers(), [&](Operation *user) {
      return !leaving.contains(scan.getBody()->findAncestorOpInBlock(*user));
    });
  };
  auto isValid = [&](Extent size) { return ranges.proveNonNegative(size); };
  SmallVector<Value> results;
  for (Operation *op : llvm::reverse(ops)) {
    auto used = llvm::filter_to_vector(op->getResults(), isUsedByLoop);
    // The other branch makes each result too, so its sizes must hold there.
    if (llvm::all_of(used, [&](Value result) {
          return llvm::all_of(shapeOf(result), isValid);
        })) {
      leaving.insert(op);
      llvm::append_range(results, used);
    }
  }
  return results;
}

/// Runs the ops before the scan, but only if it has a step.
static void hoistGuarded(ScanOp scan, ArrayRef<Operation *> ops,
                         const SizeRanges &ranges) {
  SmallVector<Value> results = chooseGuarded(scan, ops, ranges);
  if (results.empty())
    return;
  Builder builder(scan);
  auto guard = IfOp::create(builder, ValueRange(results).getTypes(),
                            buildHasStep(builder, scan));
  builder.createBlock(&guard.getThenRegion());
  IRMapping copies;
  for (Operation *op : ops)
    builder.clone(*op, copies);
  YieldOp::create(builder, llvm::map_to_vector(results, [&](Value result) {
                    return copies.lookup(result);
                  }));
  builder.createBlock(&guard.getElseRegion());
  YieldOp::create(builder, llvm::map_to_vector(results, [&](Value result) {
                    return builder.splat(typeOf(result), 0.0);
                  }));
  for (auto [result, guarded] : llvm::zip(results, guard.getResults()))
    result.replaceAllUsesWith(guarded);
}

void hoistInvariants(ScanOp scan, const ScanContext &context) {
  const SizeRanges &ranges = context.ranges;
  StepDependence dependence(scan);
  bool hasStep = ranges.proveLess(0, scan.getSteps());
  bool isAfterRequire = false;
  SetVector<Operation *> guarded;
  for (Operation &op :
       llvm::make_early_inc_range(scan.getBody()->without_terminator())) {
    if (dependence.of(&op) != Variation::Invariant) {
      isAfterRequire |= isa<RequireOp>(op);
      continue;
    }
    if (auto require = dyn_cast<RequireOp>(op)) {
      hoistRequire(require, scan, ranges);
      continue;
    }
    SmallVector<Value> inputs = inputsOf(&op);
    llvm::erase_if(inputs, [&](Value input) { return !isInside(scan, input); });
    if (inputs.empty() &&
        ((hasStep && !isAfterRequire) || isSafeAnywhere(&op, ranges)))
      op.moveBefore(scan);
    else if (!isAfterRequire && llvm::all_of(inputs, [&](Value input) {
               return guarded.contains(input.getDefiningOp());
             }))
      guarded.insert(&op);
  }
  hoistGuarded(scan, guarded.getArrayRef(), ranges);
}

} // namespace croton::graph
