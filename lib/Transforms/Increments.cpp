// Linear work on increments of zeros is done on the incremented elements only.
#include "Transforms/IndexSpace.h"
#include "Transforms/Rules.h"

using namespace croton;
using namespace croton::graph;
using namespace croton::transforms;
using namespace mlir;

namespace {

/// An update or a scatter that adds to zeros, or to more of its kind.
class Increment {
public:
  /// `value` and the increments below it have no other use.
  static std::optional<Increment> of(Value value, const Rewriter &rewriter) {
    Chain chain(value, [&](Operation *op) {
      return adds(op) && rewriter.isOnlyUse(op->getResult(0));
    });
    if (chain.getOps().empty() || !isZero(chain.getSource()))
      return std::nullopt;
    return Increment(value.getDefiningOp());
  }

  static bool adds(Operation *op) {
    if (auto update = dyn_cast<UpdateOp>(op))
      return update.getMode() == UpdateMode::Add || isZero(update.getBase());
    auto scatter = dyn_cast<ScatterOp>(op);
    return scatter && scatter.getMode() == UpdateMode::Add;
  }

  Value getBase() const { return op->getOperand(0); }
  Value getValue() const { return op->getOperand(1); }

  /// The elements of `whole` at the incremented positions.
  Value read(Value whole, Rewriter &rewriter) const {
    if (auto scatter = dyn_cast<ScatterOp>(op))
      return rewriter.gather(whole, scatter.getIndices(), scatter.getAxes(),
                             scatter.getInBounds());
    return Slice::of(cast<UpdateOp>(op)).read(whole, rewriter);
  }

  Value redo(Value base, Value value, Rewriter &rewriter) const {
    if (auto scatter = dyn_cast<ScatterOp>(op))
      return rewriter.scatter(UpdateMode::Add, base, value,
                              scatter.getIndices(), scatter.getAxes(),
                              scatter.getInBounds());
    return Slice::of(cast<UpdateOp>(op))
        .write(UpdateMode::Add, base, value, rewriter);
  }

private:
  explicit Increment(Operation *op) : op(op) {}

  Operation *op;
};

} // namespace

/// Whether `value` is itself a running total of increments.
static bool startsFromZeros(Value value) {
  Value source = Chain(value, Increment::adds).getSource();
  if (auto carry = dyn_cast<BlockArgument>(source))
    if (auto scan = dyn_cast<ScanOp>(carry.getOwner()->getParentOp());
        scan && carry.getArgNumber() < scan.getNumCarries())
      source = scan.getInitial()[carry.getArgNumber()];
  return isZero(source);
}

/// Small increments of one weight would each be rounded away, where their total
/// is not. This moves each total to the last position with its target, and
/// leaves zeros in the others. Null where a dense sum costs less.
static Value totalRepeats(ScatterOp op, Value value, Rewriter &rewriter) {
  Value first = op.getIndices()[0];
  Shape targets = pickAxes(shapeOf(op), op.getAxes());
  if (2 * estimateSize(shapeOf(value)) + estimateSize(targets) >=
      2 * estimateSize(shapeOf(op)))
    return nullptr;
  Value positions = rewriter.reshape(
      rewriter.iota(typeOf(first).getNumElements()), shapeOf(first));
  Axes all = axisRange(0, targets.size());
  Value table = rewriter.splat(typeOf(positions).withShape(targets), 0.0);
  table = rewriter.scatter(UpdateMode::Set, table, positions, op.getIndices(),
                           all, op.getInBounds());
  Value last = rewriter.gather(table, op.getIndices(), all, op.getInBounds());

  Shape rows(shapeOf(value).drop_front(rankOf(first)));
  rows.insert(rows.begin(), typeOf(first).getNumElements());
  Value zeros = rewriter.splat(typeOf(value).withShape(rows), 0.0);
  return rewriter.reshape(
      rewriter.scatter(UpdateMode::Add, zeros, value, last, {0}, true),
      shapeOf(value));
}

/// The map with its operand `k` as the increment.
static Value mapIncrement(MapOp op, unsigned k, Rewriter &rewriter) {
  Chain views = Chain::ofRenumberings(op.getOperand(k), rewriter);
  std::optional<Increment> increment =
      Increment::of(views.getSource(), rewriter);
  if (!increment)
    return nullptr;
  Fn function = op.getFunction();
  Value base = increment->getBase(), value = increment->getValue();
  if (function == Fn::Neg)
    return views.redo(
        increment->redo(rewriter.neg(base), rewriter.neg(value), rewriter),
        rewriter);

  Value other = views.undo(op.getOperand(1 - k), rewriter);
  if (function == Fn::Mul || function == Fn::Div) {
    bool isScalar = rankOf(stripViews(other)) == 0;
    if (!isScalar && estimateSize(shapeOf(value)) > estimateSize(shapeOf(base)))
      return nullptr;
    value = rewriter.map(function, {value, increment->read(other, rewriter)});
  } else {
    if (function == Fn::Sub && k == 1)
      value = rewriter.neg(value);
    auto scatter = views.getSource().getDefiningOp<ScatterOp>();
    if (scatter && isFloat(op) && !startsFromZeros(op.getOperand(1 - k)) &&
        !hasDistinctTargets(scatter, rewriter.ranges))
      value = totalRepeats(scatter, value, rewriter);
    if (!value)
      return nullptr;
  }
  base = k == 0 ? rewriter.map(function, {base, other})
                : rewriter.map(function, {other, base});
  return views.redo(increment->redo(base, value, rewriter), rewriter);
}

static Value sumUpdate(ReduceOp op, UpdateOp source, Rewriter &rewriter) {
  return Slice::of(source)
      .along(otherAxes(rankOf(source), op.getAxes()))
      .write(UpdateMode::Add, rewriter.like(op, 0),
             rewriter.sum(source.getValue(), op.getAxes()), rewriter);
}

static Value sumScatter(ReduceOp op, ScatterOp source, Rewriter &rewriter) {
  SmallVector<Value> indices;
  Axes indexed, summed;
  for (auto [index, axis] : llvm::zip(source.getIndices(), source.getAxes()))
    if (!llvm::is_contained(op.getAxes(), axis)) {
      indices.push_back(index);
      indexed.push_back(axis);
    }
  int64_t leading = rankOf(source.getIndices()[0]), rank = rankOf(source);
  if (indices.empty())
    summed = axisRange(0, leading);
  for (auto [k, axis] : llvm::enumerate(otherAxes(rank, source.getAxes())))
    if (llvm::is_contained(op.getAxes(), axis))
      summed.push_back(leading + k);
  Value value = rewriter.sum(source.getValue(), summed);
  if (indices.empty())
    return value;
  return rewriter.scatter(UpdateMode::Add, rewriter.like(op, 0), value, indices,
                          positionsIn(otherAxes(rank, op.getAxes()), indexed),
                          true);
}

static Value sumIncrement(ReduceOp op, Rewriter &rewriter) {
  Operation *source = op.getInput().getDefiningOp();
  if (op.getKind() != ReduceKind::Sum || !source || !Increment::adds(source) ||
      !isZero(source->getOperand(0)))
    return nullptr;
  if (auto update = dyn_cast<UpdateOp>(source))
    return sumUpdate(op, update, rewriter);
  auto scatter = cast<ScatterOp>(source);
  return scatter.getInBounds() ? sumScatter(op, scatter, rewriter) : nullptr;
}

Value transforms::keepIncrementsSparse(Operation *op, Rewriter &rewriter) {
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return sumIncrement(reduce, rewriter);
  auto map = dyn_cast<MapOp>(op);
  if (!map)
    return nullptr;
  switch (map.getFunction()) {
  case Fn::Add:
  case Fn::Sub:
  case Fn::Mul:
    if (Value result = mapIncrement(map, 1, rewriter))
      return result;
    [[fallthrough]];
  case Fn::Neg:
  case Fn::Div:
    return mapIncrement(map, 0, rewriter);
  default:
    return nullptr;
  }
}
