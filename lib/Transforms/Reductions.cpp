// Reductions of views, of reductions, and over axes of size 1.
#include "Transforms/Axes.h"
#include "Transforms/Rules.h"

#include <cmath>

using namespace croton;
using namespace croton::graph;
using namespace croton::transforms;
using namespace mlir;

/// The sum of `count` copies of each element.
static Value sumCopies(Value x, Extent count, Rewriter &rewriter) {
  Value total = rewriter.mul(x, rewriter.fill(typeOf(x), count));
  std::optional<double> number = numberOf(x);
  if (!isFloat(x) || rewriter.ranges.proveLess(0, count) ||
      (number && std::isfinite(*number)))
    return total;
  // No copies of an infinity add up to 0, as in the gradient of an empty mean.
  Value any = rewriter.cast(rewriter.size(count), rewriter.getI1Type());
  return rewriter.map(Fn::Select, {rewriter.broadcast(any, shapeOf(x), {}),
                                   total, rewriter.like(x, 0)});
}

static Value reduceBroadcast(ReduceOp op, BroadcastOp source,
                             Rewriter &rewriter) {
  Axes reduced, kept;
  for (int64_t axis : source.getAxes())
    (llvm::is_contained(op.getAxes(), axis) ? reduced : kept).push_back(axis);
  Extent copies = 1;
  for (int64_t axis : op.getAxes())
    if (!llvm::is_contained(reduced, axis))
      copies *= shapeOf(source)[axis];

  ReduceKind kind = op.getKind();
  bool isFlag = elementTypeOf(op).isInteger(1);
  Value small = rewriter.reduce(kind, source.getInput(),
                                positionsIn(source.getAxes(), reduced));
  if (kind == ReduceKind::Sum && !isFlag)
    small = sumCopies(small, copies, rewriter);
  else if (!rewriter.ranges.proveLess(0, copies) ||
           (kind == ReduceKind::Product && !isFlag && copies != 1))
    return nullptr;
  return rewriter.broadcast(
      small, shapeOf(op),
      positionsIn(otherAxes(rankOf(source), op.getAxes()), kept));
}

static Value reduceTranspose(ReduceOp op, TransposeOp source,
                             Rewriter &rewriter) {
  int64_t rank = rankOf(source);
  Axes order =
      elementsAt(source.getPermutation(), otherAxes(rank, op.getAxes()));
  Axes reduced = otherAxes(rank, order);
  return rewriter.transpose(
      rewriter.reduce(op.getKind(), source.getInput(), reduced),
      positionsIn(otherAxes(rank, reduced), order));
}

static Value mergeReductions(ReduceOp op, ReduceOp source, Rewriter &rewriter) {
  if (source.getKind() != op.getKind() || !rewriter.isOnlyUse(source))
    return nullptr;
  int64_t rank = rankOf(source.getInput());
  Axes kept = elementsAt(otherAxes(rank, source.getAxes()),
                         otherAxes(rankOf(source), op.getAxes()));
  return rewriter.reduce(op.getKind(), source.getInput(),
                         otherAxes(rank, kept));
}

Value transforms::simplifyReductions(Operation *op, Rewriter &rewriter) {
  auto reduce = dyn_cast<ReduceOp>(op);
  if (!reduce)
    return nullptr;
  Value input = reduce.getInput();
  bool isArgMax = reduce.getKind() == ReduceKind::ArgMax;
  if (product(pickAxes(shapeOf(input), reduce.getAxes())) == 1)
    return isArgMax ? rewriter.like(reduce, 0)
                    : rewriter.reshape(input, shapeOf(reduce));
  if (isArgMax)
    return nullptr;
  if (Value negated = operandOf(input, Fn::Neg);
      negated && reduce.getKind() == ReduceKind::Sum)
    return rewriter.neg(rewriter.sum(negated, reduce.getAxes()));
  if (auto broadcast = input.getDefiningOp<BroadcastOp>())
    return reduceBroadcast(reduce, broadcast, rewriter);
  if (auto transpose = input.getDefiningOp<TransposeOp>())
    return reduceTranspose(reduce, transpose, rewriter);
  if (auto inner = input.getDefiningOp<ReduceOp>())
    return mergeReductions(reduce, inner, rewriter);
  return nullptr;
}
