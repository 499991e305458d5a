// Removes the loop from a scan of no steps or one step.
#include "Analysis/StepDependence.h"
#include "Loops/Rewrites.h"

using namespace mlir;

namespace croton::graph {

void dissolveScan(ScanOp scan, const ScanContext &) {
  Block *body = scan.getBody();
  if ((scan.getSteps() != 0 && scan.getSteps() != 1) || scan.getTaken() ||
      hasOwnSizes(scan))
    return;
  Builder builder(scan);
  SmallVector<Value> results(scan.getInitial());
  if (scan.getSteps() == 0) {
    for (Value stack : scan.getStacks())
      results.push_back(builder.splat(typeOf(stack), 0.0));
  } else {
    for (auto [argument, input] :
         llvm::zip(body->getArguments(), scan.getInputs()))
      argument.replaceAllUsesWith(builder.reshape(input, shapeOf(argument)));
    scan->getBlock()->getOperations().splice(Block::iterator(scan),
                                             body->getOperations(),
                                             body->begin(), --body->end());
    results = scan.getNextCarries();
    for (auto [row, stack] : llvm::zip(scan.getStackRows(), scan.getStacks()))
      results.push_back(builder.reshape(row, shapeOf(stack)));
  }
  scan.replaceAllUsesWith(results);
  scan.erase();
}

} // namespace croton::graph
