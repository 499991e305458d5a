// A subtensor or gather that is the only use of some work moves above it.
#include "Transforms/Axes.h"
#include "Transforms/Rules.h"

using namespace croton;
using namespace croton::graph;
using namespace croton::transforms;
using namespace mlir;

static Value sliceReduction(SubtensorOp op, ReduceOp source,
                            Rewriter &rewriter) {
  Value input = source.getInput();
  Slice slice = Slice::whole(shapeOf(input));
  slice.assign(otherAxes(rankOf(input), source.getAxes()), Slice::of(op));
  return rewriter.reduce(source.getKind(), slice.read(input, rewriter),
                         source.getAxes());
}

static Value gatherReduction(GatherOp op, ReduceOp source, Rewriter &rewriter) {
  Value input = source.getInput();
  int64_t rank = rankOf(input);
  Axes indexed = elementsAt(otherAxes(rank, source.getAxes()), op.getAxes());
  Axes reduced = positionsIn(otherAxes(rank, indexed), source.getAxes());
  for (int64_t &axis : reduced)
    axis += rankOf(op.getIndices()[0]);
  return rewriter.reduce(
      source.getKind(),
      rewriter.gather(input, op.getIndices(), indexed, op.getInBounds()),
      reduced);
}

static Value sliceGather(SubtensorOp op, GatherOp source, Rewriter &rewriter) {
  if (!source.getInBounds())
    return nullptr;
  Slice slice = Slice::of(op);
  int64_t leading = rankOf(source.getIndices()[0]);
  Value input = source.getInput();
  Slice rows = Slice::whole(shapeOf(input));
  rows.assign(otherAxes(rankOf(input), source.getAxes()),
              slice.along(axisRange(leading, rankOf(op))));
  auto indices = llvm::map_to_vector(source.getIndices(), [&](Value index) {
    return slice.along(axisRange(0, leading)).read(index, rewriter);
  });
  return rewriter.gather(rows.read(input, rewriter), indices, source.getAxes(),
                         true);
}

Value transforms::selectEarly(Operation *op, Rewriter &rewriter) {
  if (!isa<SubtensorOp, GatherOp>(op))
    return nullptr;
  Value input = op->getOperand(0);
  Chain views = Chain::ofRenumberings(input, rewriter);
  if (!rewriter.isOnlyUse(views.getSource()) ||
      estimateSize(shapeOf(op->getResult(0))) >= estimateSize(shapeOf(input)))
    return nullptr;

  if (auto map = views.getSource().getDefiningOp<MapOp>())
    return rewriter.remap(
        map, llvm::map_to_vector(map.getInputs(), [&](Value operand) {
          return rewriter.redo(op, views.redo(operand, rewriter));
        }));
  auto subtensor = dyn_cast<SubtensorOp>(op);
  if (auto reduce = input.getDefiningOp<ReduceOp>())
    return subtensor ? sliceReduction(subtensor, reduce, rewriter)
                     : gatherReduction(cast<GatherOp>(op), reduce, rewriter);
  if (auto gather = input.getDefiningOp<GatherOp>(); gather && subtensor)
    return sliceGather(subtensor, gather, rewriter);
  return nullptr;
}
