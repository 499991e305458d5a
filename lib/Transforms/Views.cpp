// Views of views. Axes of size 1 are added by a broadcast, so that they sink,
// and otherwise moved or dropped by a reshape.
#include "Transforms/IndexSpace.h"
#include "Transforms/Rules.h"

using namespace croton;
using namespace croton::graph;
using namespace croton::transforms;
using namespace mlir;

/// Where the axes of `from` are in `to`, if that only adds axes of size 1.
static std::optional<Axes> findAmongUnitAxes(ArrayRef<Extent> from,
                                             ArrayRef<Extent> to) {
  Axes axes;
  for (auto [axis, size] : llvm::enumerate(to))
    if (axes.size() < from.size() && from[axes.size()] == size)
      axes.push_back(axis);
    else if (size != 1)
      return std::nullopt;
  return axes.size() == from.size() ? std::optional(axes) : std::nullopt;
}

static Value composeReshape(ReshapeOp op, Rewriter &rewriter) {
  Value input = op.getInput();
  if (keepsOrder(input.getDefiningOp()))
    return rewriter.reshape(input.getDefiningOp()->getOperand(0), shapeOf(op));
  if (std::optional<Axes> axes = findAmongUnitAxes(shapeOf(input), shapeOf(op)))
    return rewriter.broadcast(input, shapeOf(op), *axes);
  return nullptr;
}

static Value composeTranspose(TransposeOp op, Rewriter &rewriter) {
  Value input = op.getInput();
  if (auto inner = input.getDefiningOp<TransposeOp>())
    return rewriter.transpose(
        inner.getInput(),
        elementsAt(inner.getPermutation(), op.getPermutation()));
  Axes moved(op.getPermutation());
  llvm::erase_if(moved, [&](int64_t k) { return shapeOf(input)[k] == 1; });
  return llvm::is_sorted(moved) ? rewriter.reshape(input, shapeOf(op))
                                : nullptr;
}

static Value composeBroadcast(BroadcastOp op, Rewriter &rewriter) {
  if (op.getType() == op.getInput().getType())
    return op.getInput();
  auto inner = op.getInput().getDefiningOp<ReshapeOp>();
  return inner && keepsOrder(op)
             ? rewriter.reshape(inner.getInput(), shapeOf(op))
             : nullptr;
}

/// Follows a position through a chain of views, and writes a shorter one.
static Value retrace(Value result, Rewriter &rewriter) {
  Chain chain(result, isView);
  if (chain.getOps().size() < 3)
    return nullptr;
  IndexSpace space(shapeOf(result), rewriter.ranges);
  std::optional<Lattice> lattice;
  if (!space.solve([&] {
        std::optional<Coordinates> position = space.getPosition();
        for (Operation *view : chain.getOps()) {
          position = space.throughView(view, *position);
          if (!position)
            return false;
        }
        lattice = Lattice::of(space, *position, shapeOf(chain.getSource()));
        return lattice.has_value();
      }))
    return nullptr;
  Value direct = lattice->read(chain.getSource(), rewriter);
  Chain fresh(direct, [&](Operation *op) {
    return op != chain.getSource().getDefiningOp();
  });
  return fresh.getOps().size() < chain.getOps().size() ? direct : nullptr;
}

Value transforms::composeViews(Operation *op, Rewriter &rewriter) {
  if (!isView(op))
    return nullptr;
  Value composed;
  if (auto reshape = dyn_cast<ReshapeOp>(op))
    composed = composeReshape(reshape, rewriter);
  else if (auto transpose = dyn_cast<TransposeOp>(op))
    composed = composeTranspose(transpose, rewriter);
  else if (auto broadcast = dyn_cast<BroadcastOp>(op))
    composed = composeBroadcast(broadcast, rewriter);
  return composed ? composed : retrace(op->getResult(0), rewriter);
}
