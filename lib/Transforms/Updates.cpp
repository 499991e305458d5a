// Updates that change nothing, change everything, or sit inside another.
#include "Transforms/Axes.h"
#include "Transforms/Rules.h"

using namespace croton;
using namespace croton::graph;
using namespace croton::transforms;
using namespace mlir;

/// The same update with positive steps, or null where it has them.
static Value writeForwards(UpdateOp op, Slice slice, Rewriter &rewriter) {
  Value value = op.getValue();
  for (auto [axis, step] : llvm::enumerate(slice.steps))
    if (step < 0) {
      slice.starts[axis] = slice.span(axis).low;
      step = -step;
      value = rewriter.reverse(value, axis);
    }
  if (ArrayRef(slice.steps) == op.getSteps())
    return nullptr;
  return slice.write(op.getMode(), op.getBase(), value, rewriter);
}

static bool isPartOf(Value value, Value whole, const Slice &slice) {
  auto part = value.getDefiningOp<SubtensorOp>();
  return part && part.getInput() == whole && Slice::of(part) == slice;
}

static Value simplifySet(Value base, Value value, const Slice &slice,
                         Rewriter &rewriter) {
  if (isPartOf(value, base, slice) ||
      (getSplatValue(base) && getSplatValue(base) == getSplatValue(value)))
    return base;
  if (MapOp sum = matchMap(value, Fn::Add); sum && rewriter.isOnlyUse(value))
    for (unsigned k : {0, 1})
      if (isPartOf(sum.getOperand(k), base, slice))
        return slice.write(UpdateMode::Add, base, sum.getOperand(1 - k),
                           rewriter);
  if (auto earlier = base.getDefiningOp<UpdateOp>();
      earlier && rewriter.isOnlyUse(base) &&
      slice.locate(Slice::of(earlier), rewriter.ranges))
    return slice.write(UpdateMode::Set, earlier.getBase(), value, rewriter);
  return nullptr;
}

Value transforms::simplifyUpdates(Operation *op, Rewriter &rewriter) {
  auto update = dyn_cast<UpdateOp>(op);
  if (!update)
    return nullptr;
  Value base = update.getBase(), value = update.getValue();
  bool adds = update.getMode() == UpdateMode::Add;
  Slice slice = Slice::of(update);
  if (llvm::is_contained(slice.sizes, 0) || (adds && isZero(value)))
    return base;
  if (Value forwards = writeForwards(update, slice, rewriter))
    return forwards;
  if (slice.partialAxes(shapeOf(base)).empty())
    return adds ? rewriter.add(base, value) : value;
  if (adds && isZero(base))
    return slice.write(UpdateMode::Set, base, value, rewriter);

  // The gradient of a subtensor of a subtensor.
  if (auto inner = value.getDefiningOp<UpdateOp>();
      inner && isZero(inner.getBase()) && (adds || isZero(base)))
    return slice.compose(Slice::of(inner))
        .write(UpdateMode::Add, base, inner.getValue(), rewriter);
  return adds ? nullptr : simplifySet(base, value, slice, rewriter);
}
