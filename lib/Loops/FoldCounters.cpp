#include "Analysis/StepDependence.h"
#include "Loops/Rewrites.h"

using namespace mlir;

namespace croton::graph {

/// What each step adds to an integer carry or takes from it, or null.
static Value getIncrement(ScanOp scan, Value carry, MapOp next) {
  if (!next || rankOf(carry) != 0 || !elementTypeOf(carry).isInteger() ||
      elementTypeOf(carry).isInteger(1) || isOnHost(carry))
    return nullptr;
  bool adds = next.getFunction() == ScalarFunction::Add;
  Value increment;
  if (next.getInputs()[0] == carry &&
      (adds || next.getFunction() == ScalarFunction::Sub))
    increment = next.getInputs()[1];
  else if (adds && next.getInputs()[1] == carry)
    increment = next.getInputs()[0];
  return increment && !isInside(scan, increment) ? increment : nullptr;
}

void foldCounters(ScanOp scan, const ScanContext &) {
  ScanEditor editor(scan);
  Builder body = editor.atStart(), after = editor.after();
  Value step;
  for (auto [k, carry] : llvm::enumerate(scan.getCarries())) {
    auto next = scan.getNextCarries()[k].getDefiningOp<MapOp>();
    Value increment = getIncrement(scan, carry, next);
    if (!increment)
      continue;
    Value initial = scan.getInitial()[k];
    auto countTo = [&](Builder &builder, Value steps) {
      Value change =
          builder.map(ScalarFunction::Mul,
                      {builder.cast(steps, elementTypeOf(initial)), increment});
      return builder.map(next.getFunction(), {initial, change});
    };
    if (!step)
      step = editor.addSequence(editor.before().iota(scan.getSteps()), false);
    carry.replaceAllUsesWith(countTo(body, step));
    scan.getFinal()[k].replaceAllUsesWith(
        countTo(after, after.size(getStepsTaken(scan))));
  }
  editor.commit();
}

} // namespace croton::graph
