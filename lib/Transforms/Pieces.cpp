// Concatenations, and the sums of disjoint increments that become one.
#include "Transforms/Axes.h"
#include "Transforms/Rules.h"

using namespace croton;
using namespace croton::graph;
using namespace croton::transforms;
using namespace mlir;

/// A concat is rebuilt for each piece that joins it, so they stay few.
constexpr size_t mostPieces = 64;

/// One value for two neighbours in a concat, or null.
static Value join(Value a, Value b, int64_t axis, Rewriter &rewriter) {
  Extent size = shapeOf(a)[axis] + shapeOf(b)[axis];
  if (TypedAttr element = getSplatValue(a);
      element && element == getSplatValue(b)) {
    Shape shape(shapeOf(a));
    shape[axis] = size;
    return rewriter.splat(typeOf(a).withShape(shape), element);
  }
  auto first = a.getDefiningOp<SubtensorOp>();
  auto second = b.getDefiningOp<SubtensorOp>();
  if (!first || !second || first.getInput() != second.getInput())
    return nullptr;
  Slice both = Slice::of(first), next = Slice::of(second);
  if (both.sizes[axis] == 1)
    both.steps[axis] = next.steps[axis];
  if (!(both.compose(Slice::slab(both.sizes, axis, both.sizes[axis],
                                 next.sizes[axis])) == next))
    return nullptr;
  both.sizes[axis] = size;
  return both.read(first.getInput(), rewriter);
}

static Value simplifyConcat(ConcatOp op, Rewriter &rewriter) {
  int64_t axis = op.getAxis();
  SmallVector<Value> pieces;
  auto append = [&](Value piece) {
    if (shapeOf(piece)[axis] == 0)
      return;
    if (Value both = pieces.empty()
                         ? nullptr
                         : join(pieces.back(), piece, axis, rewriter))
      pieces.back() = both;
    else
      pieces.push_back(piece);
  };
  for (Value input : op.getInputs()) {
    auto inner = input.getDefiningOp<ConcatOp>();
    if (inner && inner.getAxis() == op.getAxis() && rewriter.isOnlyUse(inner) &&
        inner.getNumOperands() < mostPieces)
      llvm::for_each(inner.getInputs(), append);
    else
      append(input);
  }
  if (pieces.empty() ||
      (pieces.size() > 1 && llvm::equal(pieces, op.getInputs())))
    return nullptr;
  return rewriter.concat(pieces, axis);
}

namespace {

/// A tensor that is zero apart from some slabs along one axis.
class Slabs {
public:
  /// What an update writes, where that is one slab.
  static std::optional<Slabs> writtenBy(UpdateOp op);
  /// A padding, or a concat that has no other use.
  static std::optional<Slabs> of(Value value, const Rewriter &rewriter);

  /// Fails unless each slab of `other` is apart from these or exactly on one.
  bool overlay(UpdateMode mode, const Slabs &other, Rewriter &rewriter);
  Value build(graph::TensorType type, Rewriter &rewriter) const;

  bool hasGaps = true;

private:
  struct Slab {
    Extent start, end;
    Value value;
  };
  int64_t axis = 0;
  /// In order.
  SmallVector<Slab> slabs;
};

} // namespace

std::optional<Slabs> Slabs::writtenBy(UpdateOp op) {
  Slice slice = Slice::of(op);
  Axes partial = slice.partialAxes(shapeOf(op));
  if (partial.size() != 1 || slice.steps[partial[0]] != 1)
    return std::nullopt;
  Slabs result;
  result.axis = partial[0];
  Extent start = slice.starts[result.axis];
  result.slabs.push_back(
      {start, start + slice.sizes[result.axis], op.getValue()});
  return result;
}

std::optional<Slabs> Slabs::of(Value value, const Rewriter &rewriter) {
  if (auto update = value.getDefiningOp<UpdateOp>())
    return isZero(update.getBase()) ? writtenBy(update) : std::nullopt;
  auto concat = value.getDefiningOp<ConcatOp>();
  if (!concat || !rewriter.isOnlyUse(concat) ||
      concat.getNumOperands() >= mostPieces)
    return std::nullopt;
  Slabs result;
  result.axis = concat.getAxis();
  result.hasGaps = llvm::any_of(concat.getInputs(), isZero);
  Extent end = 0;
  for (Value piece : concat.getInputs()) {
    Extent start = std::exchange(end, end + shapeOf(piece)[result.axis]);
    if (!isZero(piece))
      result.slabs.push_back({start, end, piece});
  }
  return result;
}

bool Slabs::overlay(UpdateMode mode, const Slabs &other, Rewriter &rewriter) {
  if (axis != other.axis)
    return false;
  const SizeRanges &ranges = rewriter.ranges;
  for (const Slab &slab : other.slabs) {
    auto *next = llvm::find_if(slabs, [&](const Slab &candidate) {
      return !ranges.proveAtMost(candidate.end, slab.start);
    });
    if (next == slabs.end() || ranges.proveAtMost(slab.end, next->start))
      slabs.insert(next, slab);
    else if (next->start != slab.start || next->end != slab.end)
      return false;
    else if (mode == UpdateMode::Add)
      next->value = rewriter.add(next->value, slab.value);
    else
      next->value = slab.value;
  }
  return true;
}

Value Slabs::build(graph::TensorType type, Rewriter &rewriter) const {
  SmallVector<Value> pieces;
  Extent end = 0;
  auto padTo = [&](Extent position) {
    Shape shape(type.getShape());
    shape[axis] = position - end;
    pieces.push_back(rewriter.splat(type.withShape(shape), 0.0));
    return rewriter.ranges.proveNonNegative(shape[axis]);
  };
  for (const Slab &slab : slabs) {
    if (!padTo(slab.start))
      return nullptr;
    pieces.push_back(slab.value);
    end = slab.end;
  }
  if (!padTo(type.getShape()[axis]))
    return nullptr;
  if (slabs.size() != 1)
    return rewriter.concat(pieces, axis);
  Slice slice = Slice::slab(type.getShape(), axis, slabs[0].start,
                            slabs[0].end - slabs[0].start);
  return slice.write(UpdateMode::Set, rewriter.splat(type, 0.0), slabs[0].value,
                     rewriter);
}

Value transforms::joinPieces(Operation *op, Rewriter &rewriter) {
  if (auto concat = dyn_cast<ConcatOp>(op))
    return simplifyConcat(concat, rewriter);

  Value result = op->getResult(0);
  auto update = dyn_cast<UpdateOp>(op);
  if (!update && !matchMap(result, Fn::Add))
    return nullptr;
  std::optional<Slabs> base = Slabs::of(op->getOperand(0), rewriter);
  if (!base)
    return nullptr;
  std::optional<Slabs> top = update ? Slabs::writtenBy(update)
                                    : Slabs::of(op->getOperand(1), rewriter);
  if (!top || !(base->hasGaps || top->hasGaps) ||
      !base->overlay(update ? update.getMode() : UpdateMode::Add, *top,
                     rewriter))
    return nullptr;
  return base->build(typeOf(result), rewriter);
}
