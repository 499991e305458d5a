#include "Transforms/Selection.h"

using namespace croton;
using namespace croton::graph;
using namespace croton::transforms;
using namespace mlir;

void Selection::restart() {
  position = space.getPosition();
  guard.reset();
  lookups.clear();
}

bool Selection::moveTo(std::optional<Coordinates> next) {
  if (next)
    position = std::move(*next);
  return next.has_value();
}

/// From a gather's result to its input, or from a scatter's value to its base.
template <class Op>
bool Selection::followIndices(Op op) {
  size_t leading = rankOf(op.getIndices()[0]);
  Coordinates at(position.begin(), position.begin() + leading);
  position.erase(position.begin(), position.begin() + leading);
  for (auto [indices, axis] : llvm::zip(op.getIndices(), op.getAxes())) {
    std::optional<Extent> coordinate = space.valueAt(indices, at);
    if (!coordinate) {
      int64_t variable = space.addVariable(shapeOf(op->getOperand(0))[axis]);
      lookups.push_back({variable, indices, at});
      coordinate = space.symbolOf(variable);
    }
    position.insert(position.begin() + axis, *coordinate);
  }
  return op.getInBounds() && !guard;
}

/// From a tensor of `shape` to a slab of it.
bool Selection::enter(const Slice &slice, ArrayRef<Extent> shape) {
  Axes partial = slice.partialAxes(shape);
  if (guard || partial.size() != 1 || slice.steps[partial[0]] != 1)
    return false;
  int64_t axis = partial[0];
  guard = Guard{space.addVariable(slice.sizes[axis]),
                position[axis] - slice.starts[axis]};
  position[axis] = space.symbolOf(guard->variable);
  return true;
}

bool Selection::followRead(Operation *op) {
  if (auto gather = dyn_cast<GatherOp>(op))
    return followIndices(gather);
  if (auto padding = dyn_cast<UpdateOp>(op))
    return enter(Slice::of(padding), shapeOf(padding));
  return moveTo(space.throughView(op, position));
}

bool Selection::followWrite(Operation *op) {
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return scatter.getMode() == UpdateMode::Add && followIndices(scatter);
  if (auto update = dyn_cast<UpdateOp>(op))
    return moveTo(Slice::of(update).positionOf(position));
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return moveTo(pickAxes(position, transpose.getPermutation()));
  ArrayRef<Extent> from = shapeOf(op->getOperand(0));
  auto crop = dyn_cast<SubtensorOp>(op);
  if (!crop)
    return moveTo(space.reshape(position, from, shapeOf(op->getResult(0))));
  return enter(Slice::of(crop), from);
}

std::optional<Selection> Selection::readBy(Value small,
                                           const Rewriter &rewriter) {
  SmallVector<Operation *> path;
  Value large = small;
  for (constexpr size_t longest = 12; path.size() < longest;) {
    Operation *op = large.getDefiningOp();
    if (!op || (large != small && !rewriter.isOnlyUse(large)))
      return std::nullopt;
    bool pads = isa<UpdateOp>(op) && isZero(op->getOperand(0));
    if (!pads && !keepsOrder(op) &&
        !isa<TransposeOp, SubtensorOp, GatherOp>(op))
      break;
    path.push_back(op);
    large = op->getOperand(pads ? 1 : 0);
  }
  if (path.empty() ||
      !isa_and_present<GemmOp, ConvolutionOp>(large.getDefiningOp()))
    return std::nullopt;

  Selection selection(small, large, rewriter.ranges);
  if (!selection.space.solve([&] {
        selection.restart();
        return llvm::all_of(
            path, [&](Operation *op) { return selection.followRead(op); });
      }))
    return std::nullopt;
  return selection;
}

void Selection::findRepeats() {
  Coordinates source = space.getPosition();
  Chain views(small, isView);
  for (Operation *view : views.getOps()) {
    std::optional<Coordinates> next = space.throughView(view, source);
    if (!next)
      break;
    source = *next;
  }
  repeated = otherAxes(space.getDigits().size(), space.variablesOf(source));
}

std::optional<Selection> Selection::writtenTo(Value large,
                                              const Rewriter &rewriter) {
  Chain views(large, [](Operation *op) {
    return keepsOrder(op) || isa<TransposeOp, SubtensorOp>(op);
  });
  Operation *write = views.getSource().getDefiningOp();
  if (!isa_and_present<UpdateOp, ScatterOp>(write) ||
      !isZero(write->getOperand(0)))
    return std::nullopt;

  Selection selection(write->getOperand(1), large, rewriter.ranges);
  auto follow = [&](Operation *op) { return selection.followWrite(op); };
  if (!selection.space.solve([&] {
        selection.restart();
        selection.findRepeats();
        return follow(write) &&
               llvm::all_of(llvm::reverse(views.getOps()), follow);
      }))
    return std::nullopt;
  return selection;
}

const Selection::Lookup *Selection::findLookup(int64_t variable) const {
  const auto *found = llvm::find_if(lookups, [&](const Lookup &lookup) {
    return lookup.variable == variable;
  });
  return found == lookups.end() ? nullptr : found;
}

Variables Selection::digitsOf(ArrayRef<Extent> coordinates) const {
  Variables digits;
  for (int64_t variable : space.variablesOf(coordinates))
    if (const Lookup *lookup = findLookup(variable))
      digits.append(digitsOf(lookup->position));
    else if (space.isDigit(variable))
      digits.push_back(variable);
  llvm::sort(digits);
  digits.erase(llvm::unique(digits), digits.end());
  return digits;
}

Value Selection::tabulate(Extent coordinate, const Variables &variables,
                          Rewriter &rewriter) const {
  auto type = typeOf(large)
                  .withElementType(rewriter.getI64Type())
                  .withShape(space.sizesOf(variables));
  Value table = rewriter.fill(type, space.originOf(coordinate));
  for (int64_t variable : space.variablesOf(coordinate)) {
    const Lookup *lookup = findLookup(variable);
    Value term;
    if (!lookup)
      term =
          rewriter.broadcast(rewriter.iota(space.sizeOf(variable)),
                             type.getShape(), positionsIn(variables, variable));
    else if (lookup->position.empty())
      term = rewriter.broadcast(lookup->indices, type.getShape(), {});
    else
      term = rewriter.gather(lookup->indices,
                             tabulate(lookup->position, variables, rewriter),
                             axisRange(0, lookup->position.size()), true);
    term = rewriter.cast(term, type.getElementType());
    Value slope = rewriter.fill(type, space.slopeOf(coordinate, variable));
    table = rewriter.add(table, rewriter.mul(term, slope));
  }
  return table;
}

SmallVector<Value> Selection::tabulate(const Coordinates &coordinates,
                                       const Variables &variables,
                                       Rewriter &rewriter) const {
  return llvm::map_to_vector(coordinates, [&](Extent coordinate) {
    return tabulate(coordinate, variables, rewriter);
  });
}

/// The original indices promise nothing when another side is empty.
bool Selection::isInside(const Side &side, ArrayRef<Extent> shape) const {
  return llvm::all_of_zip(side.coordinates, side.axes,
                          [&](Extent coordinate, int64_t axis) {
                            return space.isBelow(coordinate, shape[axis]);
                          });
}

/// Indices that are affine become views when the gather is simplified.
Value Selection::gather(Value tensor, const Side &side,
                        Rewriter &rewriter) const {
  return rewriter.gather(tensor,
                         tabulate(side.coordinates, side.variables, rewriter),
                         side.axes, true);
}

Value Selection::scatter(Value part, const Side &side, graph::TensorType type,
                         Rewriter &rewriter) const {
  part = rewriter.reshape(
      part,
      gatheredType(type, space.sizesOf(side.variables), side.axes).getShape());
  Value zeros = rewriter.splat(type, 0.0);
  return rewriter.scatter(UpdateMode::Add, zeros, part,
                          tabulate(side.coordinates, side.variables, rewriter),
                          side.axes, true);
}

Value Selection::reorder(Value value, const Variables &from,
                         const Variables &to, Rewriter &rewriter) const {
  return rewriter.transpose(rewriter.reshape(value, space.sizesOf(from)),
                            positionsIn(from, to));
}

double transforms::costOfProduct(ArrayRef<Extent> lhs, ArrayRef<Extent> rhs,
                                 ArrayRef<Extent> result,
                                 double multiplications) {
  constexpr double costOfElement = 32;
  return multiplications +
         costOfElement *
             (estimateSize(lhs) + estimateSize(rhs) + estimateSize(result));
}
