#include "Import/Arrays.h"

using namespace mlir;
using namespace croton::graph;

namespace croton::importer {

void requireOneType(ArrayBuilder &builder, ValueRange values) {
  if (values.empty() ||
      !llvm::all_equal(llvm::map_range(values, elementTypeOf)))
    builder.refuse(text("the operands must have one element type"));
}

void requireValidShape(ArrayBuilder &builder, ArrayRef<Extent> shape) {
  for (Extent size : shape)
    builder.require(size, text("the size ", size, " is negative"));
}

static Extent agreeOnAxis(ArrayBuilder &builder, Extent a, Extent b,
                          int64_t axis) {
  if (a == b)
    return a;
  return builder.agree(
      a, b, text("the sizes ", a, " and ", b, " of axis ", axis, " differ"));
}

static void broadcastInto(ArrayBuilder &builder, Shape &shape,
                          ArrayRef<Extent> other) {
  if (other.size() > shape.size())
    shape.insert(shape.begin(), other.size() - shape.size(), 1);
  auto axis = static_cast<int64_t>(shape.size() - other.size());
  for (Extent size : other) {
    if (size != 1)
      shape[axis] = shape[axis] == 1
                        ? size
                        : agreeOnAxis(builder, shape[axis], size, axis);
    ++axis;
  }
}

Shape broadcastShapes(ArrayBuilder &builder, ValueRange values) {
  Shape shape;
  for (Value value : values)
    broadcastInto(builder, shape, shapeOf(value));
  return shape;
}

Value broadcastTo(ArrayBuilder &builder, Value value, ArrayRef<Extent> shape) {
  int64_t axis = static_cast<int64_t>(shape.size()) - rankOf(value);
  Axes kept;
  for (Extent size : shapeOf(value)) {
    Extent wanted = axis < 0 ? 1 : shape[axis];
    if (size != 1 && size != wanted) {
      Message cause = text("cannot broadcast ");
      cause.add(typeOf(value)) << " to ";
      builder.agree(size, wanted, cause.add(typeOf(value).withShape(shape)));
    }
    if (axis >= 0 && (size != 1 || wanted == 1))
      kept.push_back(axis);
    ++axis;
  }
  if (shapeOf(value) == shape)
    return value;
  // A scalar that was given axes of size 1 stays a plain broadcast scalar.
  if (kept.size() < shape.size())
    llvm::erase_if(kept, [&](int64_t axis) { return shape[axis] == 1; });
  Shape keptShape = pickAxes(shape, kept);
  if (auto earlier = value.getDefiningOp<ReshapeOp>();
      earlier && shapeOf(earlier.getInput()) == ArrayRef(keptShape))
    value = earlier.getInput();
  return builder.ops().broadcast(builder.ops().reshape(value, keptShape), shape,
                                 kept);
}

void alignAxis(ArrayBuilder &builder, MutableArrayRef<Value> values,
               int64_t axis) {
  std::optional<Extent> common;
  for (Value value : values) {
    Extent size = shapeOf(value)[builder.checkAxis(axis, rankOf(value))];
    common = agreeOnAxis(builder, common.value_or(size), size, axis);
  }
  for (Value &value : values)
    value = builder.conformAxis(value, axis, common.value_or(0));
}

Value elementwise(ArrayBuilder &builder, ScalarFunction function,
                  ValueRange inputs) {
  Shape shape = broadcastShapes(builder, inputs);
  Values stretched;
  for (Value input : inputs)
    stretched.push_back(broadcastTo(builder, input, shape));
  return builder.ops().map(function, stretched);
}

Value reduce(ArrayBuilder &builder, ReduceKind kind, Value input,
             ArrayRef<int64_t> axes, bool keepAxes, bool allowEmpty) {
  Axes sorted;
  for (int64_t axis : axes)
    sorted.push_back(builder.checkAxis(axis, rankOf(input)));
  llvm::sort(sorted);
  sorted.erase(llvm::unique(sorted), sorted.end());
  if (sorted.empty() && kind != ReduceKind::ArgMax)
    return input;

  Shape shape(shapeOf(input));
  for (int64_t axis : sorted) {
    if (!allowEmpty)
      builder.require(shape[axis] - 1,
                      text("cannot take the ", stringifyReduceKind(kind),
                           " over axis ", axis, ", which is empty"));
    shape[axis] = 1;
  }
  Value result = builder.ops().reduce(kind, input, sorted);
  return keepAxes ? builder.ops().reshape(result, shape) : result;
}

Value shuffle(ArrayBuilder &builder, Value input, ArrayRef<int64_t> order) {
  int64_t rank = rankOf(input);
  Axes permutation;
  Shape shape;
  for (int64_t axis : order) {
    if (axis == newAxis) {
      shape.push_back(1);
      continue;
    }
    axis = builder.checkAxis(axis, rank);
    if (llvm::is_contained(permutation, axis))
      builder.fail(text("axis ", axis, " is named twice"));
    permutation.push_back(axis);
    shape.push_back(shapeOf(input)[axis]);
  }
  for (int64_t dropped : otherAxes(rank, permutation)) {
    input = builder.conformAxis(input, dropped, 1);
    permutation.insert(permutation.begin() + dropped, dropped);
  }
  return builder.ops().reshape(builder.ops().transpose(input, permutation),
                               shape);
}

Value reshape(ArrayBuilder &builder, Value input, Shape shape) {
  Message cause = text("cannot reshape ");
  cause.add(typeOf(input)) << " to [";
  for (auto [axis, size] : llvm::enumerate(shape))
    (cause << (axis ? ", " : "")).add(size);
  cause << "]";

  Extent count = typeOf(input).getNumElements();
  if (Extent *open = llvm::find(shape, Extent(-1)); open != shape.end()) {
    *open = 1;
    builder.require(shape, cause);
    Extent rest = product(shape);
    std::optional<Extent> quotient =
        rest == 0 ? std::nullopt : count.divideExactly(rest);
    if (!quotient)
      builder.require(rest - 1, cause);
    *open = builder.getSizes().simplify(quotient ? *quotient
                                                 : floorDiv(count, rest));
  } else {
    builder.require(shape, cause);
  }
  builder.agree(count, product(shape), cause);
  return builder.ops().reshape(input, shape);
}

Value concatenate(ArrayBuilder &builder, Values inputs, int64_t axis) {
  requireOneType(builder, inputs);
  if (!llvm::all_equal(llvm::map_range(inputs, rankOf)))
    builder.fail(text("the operands differ in rank"));
  int64_t rank = rankOf(inputs.front());
  axis = builder.checkAxis(axis, rank);
  for (int64_t other : otherAxes(rank, axis))
    alignAxis(builder, inputs, other);

  Value first = inputs.front();
  llvm::erase_if(inputs,
                 [&](Value input) { return shapeOf(input)[axis] == 0; });
  if (inputs.size() <= 1)
    return inputs.empty() ? first : inputs.front();
  return builder.ops().concat(inputs, axis);
}

Value matmul(ArrayBuilder &builder, Value lhs, Value rhs) {
  requireOneType(builder, {lhs, rhs});
  if (rankOf(lhs) < 2 || rankOf(rhs) < 2)
    builder.refuse(text("a matrix product needs two axes"));
  ArrayRef<Extent> left = shapeOf(lhs), right = shapeOf(rhs);
  Extent rows = left.end()[-2], columns = right.back();
  Extent inner = builder.agree(left.back(), right.end()[-2],
                               text("cannot multiply rows of ", left.back(),
                                    " by columns of ", right.end()[-2]));
  lhs = builder.conformAxis(lhs, -1, inner);
  rhs = builder.conformAxis(rhs, -2, inner);

  Shape batch(left.drop_back(2));
  broadcastInto(builder, batch, right.drop_back(2));
  auto batched = [&](Extent a, Extent b) {
    Shape shape = batch;
    shape.append({a, b});
    return shape;
  };
  graph::Builder &ops = builder.ops();
  Extent count = product(batch);
  if (product(right.drop_back(2)) == 1) {
    lhs = ops.reshape(lhs, {count * rows, inner});
    rhs = ops.reshape(rhs, {inner, columns});
  } else {
    lhs = ops.reshape(broadcastTo(builder, lhs, batched(rows, inner)),
                      {count, rows, inner});
    rhs = ops.reshape(broadcastTo(builder, rhs, batched(inner, columns)),
                      {count, inner, columns});
  }
  return ops.reshape(ops.gemm(lhs, rhs), batched(rows, columns));
}

Value check(ArrayBuilder &builder, Value input, Value condition,
            StringRef message) {
  condition = builder.ops().cast(condition, builder.ops().getI1Type());
  std::optional<Extent> holds = builder.getKnownSize(condition);
  if (!holds)
    return CheckOp::create(builder.ops(), input.getType(), input, condition,
                           message);
  // A check of sizes leaves the value alone, so that it can still be a size.
  if (MapOp equal = matchMap(condition, ScalarFunction::Eq)) {
    std::optional<Extent> a = builder.getKnownSize(equal.getInputs()[0]),
                          b = builder.getKnownSize(equal.getInputs()[1]);
    if (a && b) {
      builder.agree(*a, *b, text(message));
      return input;
    }
  }
  builder.require(*holds - 1, text(message));
  return input;
}

} // namespace croton::importer
