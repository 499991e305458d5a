#include "Transforms/Rewriter.h"

using namespace croton;
using namespace croton::graph;
using namespace croton::transforms;
using namespace mlir;

Rewriter::Rewriter(Operation *op, const SizeRanges &ranges, bool usesAreKnown)
    : graph::Builder(op), ranges(ranges), usesAreKnown(usesAreKnown),
      onHost(isOnHost(op->getResult(0))) {}

bool Rewriter::isOnlyUse(Value value) const {
  Operation *op = value.getDefiningOp();
  return usesAreKnown && op && value.hasOneUse() &&
         op->getBlock() == getInsertionBlock() && !op->hasAttr(pinnedAttrName);
}

Value Rewriter::place(Value source) const {
  source.setType(typeOf(source).withHost(onHost));
  return source;
}

Value Rewriter::size(Extent value) {
  return place(graph::Builder::size(value));
}

Value Rewriter::iota(Extent size) { return place(graph::Builder::iota(size)); }

Value Rewriter::fill(graph::TensorType type, Extent value) {
  return broadcast(cast(size(value), type.getElementType()), type.getShape(),
                   {});
}

Value Rewriter::remap(MapOp model, ValueRange inputs) {
  return MapOp::create(*this, model.getType().withShape(shapeOf(inputs[0])),
                       model.getFunction(), inputs);
}

Value Rewriter::redo(Operation *model, Value input) {
  Operation *copy = clone(*model);
  copy->setOperand(0, input);
  Value result = copy->getResult(0);
  result.setType(typeOf(result).withElementType(elementTypeOf(input)));
  return result;
}

Chain::Chain(Value value, function_ref<bool(Operation *)> admit)
    : source(value) {
  constexpr size_t longest = 8;
  for (Operation *op; ops.size() < longest && (op = source.getDefiningOp()) &&
                      op->getNumResults() == 1 && admit(op);
       source = op->getOperand(0))
    ops.push_back(op);
}

Chain Chain::ofRenumberings(Value value, const Rewriter &rewriter) {
  return {value, [&](Operation *op) {
            return (keepsOrder(op) || isa<TransposeOp>(op)) &&
                   rewriter.isOnlyUse(op->getResult(0));
          }};
}

Value Chain::redo(Value input, Rewriter &rewriter) const {
  for (Operation *op : llvm::reverse(ops))
    input = rewriter.redo(op, input);
  return input;
}

Value Chain::undo(Value result, Rewriter &rewriter) const {
  for (Operation *op : ops)
    if (auto transpose = dyn_cast<TransposeOp>(op))
      result = rewriter.transpose(result, invert(transpose.getPermutation()));
    else
      result = rewriter.reshape(result, shapeOf(op->getOperand(0)));
  return result;
}

bool transforms::keepsOrder(Operation *op) {
  auto broadcast = dyn_cast_or_null<BroadcastOp>(op);
  if (!broadcast)
    return isa_and_present<ReshapeOp>(op);
  return llvm::all_of(
      otherAxes(rankOf(broadcast), broadcast.getAxes()),
      [&](int64_t axis) { return shapeOf(broadcast)[axis] == 1; });
}

std::optional<double> transforms::numberOf(Value value) {
  if (auto number = dyn_cast_or_null<FloatAttr>(getSplatValue(value)))
    return number.getValueAsDouble();
  return std::nullopt;
}

std::optional<Extent> transforms::extentOf(Value value) {
  if (auto size = stripViews(value).getDefiningOp<SizeOp>())
    return size.getValue();
  auto number = dyn_cast_or_null<IntegerAttr>(getSplatValue(value));
  if (!number)
    return std::nullopt;
  Type type = number.getType();
  APInt bits = type.isUnsignedInteger() || type.isInteger(1)
                   ? number.getValue().zext(65)
                   : number.getValue().sext(65);
  // Extents saturate where integers wrap, so large numbers are left alone.
  if (!bits.isSignedIntN(32))
    return std::nullopt;
  return bits.getSExtValue();
}

Value transforms::operandOf(Value value, Fn function) {
  MapOp map = value ? matchMap(value, function) : nullptr;
  return map ? map.getOperand(0) : nullptr;
}

double transforms::estimateSize(ArrayRef<Extent> shape) {
  double size = 1;
  for (Extent extent : shape)
    size *= static_cast<double>(extent.isConstant()
                                    ? extent.getOffset()
                                    : std::max<int64_t>(estimate(extent), 1));
  return size;
}
