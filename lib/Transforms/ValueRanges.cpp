// Comparisons and checks that the range of an integer decides.
#include "Common/Elements.h"
#include "Interpreter/Scalar.h"
#include "Transforms/Interval.h"
#include "Transforms/Rules.h"

using namespace croton;
using namespace croton::graph;
using namespace croton::transforms;
using namespace mlir;

static std::optional<Interval> rangeOf(Value value, const SizeRanges &ranges,
                                       int depth = 14);

static std::optional<Interval> rangeOfConstant(ConstantOp op) {
  rt::Array array = toArray(op.getElements());
  int64_t low = INT64_MAX, high = INT64_MIN;
  for (int64_t i = 0, size = array.size(); i < size; ++i) {
    int64_t element = interpreter::toInteger(interpreter::load(array, i));
    low = std::min(low, element);
    high = std::max(high, element);
  }
  if (!llvm::isInt<32>(low) || !llvm::isInt<32>(high))
    return std::nullopt;
  return Interval{low, high};
}

/// As if integers never wrapped.
static std::optional<Interval> rangeOfMap(MapOp op, const SizeRanges &ranges,
                                          int depth) {
  // A map may branch, so it counts twice.
  auto operand = [&](unsigned k) {
    return rangeOf(op.getOperand(k), ranges, depth - 2);
  };
  std::optional<Extent> right = extentOf(op.getInputs().back());
  bool isDivisor = right && ranges.proveLess(0, *right);
  if (op.getFunction() == Fn::Mod && isDivisor)
    return Interval{0, *right - 1};
  if (op.getFunction() == Fn::Minimum && right)
    if (MapOp floor = matchMap(op.getOperand(0), Fn::Maximum))
      if (std::optional<Extent> low = extentOf(floor.getOperand(1)))
        return Interval{min(*low, *right), *right};

  std::optional<Interval> a = operand(0);
  std::optional<Interval> b = a && op.getNumOperands() == 2 ? operand(1) : a;
  if (!a || !b)
    return std::nullopt;
  switch (op.getFunction()) {
  case Fn::Cast:
    return a;
  case Fn::Neg:
    return -*a;
  case Fn::Add:
    return *a + *b;
  case Fn::Sub:
    return *a + -*b;
  case Fn::Mul:
    return right ? a->times(*right, ranges) : std::nullopt;
  case Fn::FloorDiv:
    if (!isDivisor)
      return std::nullopt;
    return Interval{floorDiv(a->low, *right), floorDiv(a->high, *right)};
  case Fn::Maximum:
    return Interval{max(a->low, b->low), max(a->high, b->high)};
  case Fn::Minimum:
    return Interval{min(a->low, b->low), min(a->high, b->high)};
  default:
    return std::nullopt;
  }
}

static std::optional<Interval> rangeOf(Value value, const SizeRanges &ranges,
                                       int depth) {
  if (isFloat(value) || depth <= 0)
    return std::nullopt;
  if (std::optional<Extent> only = extentOf(value))
    return Interval{*only, *only};
  if (elementTypeOf(value).isInteger(1))
    return Interval{0, 1};
  if (auto part = value.getDefiningOp<SubtensorOp>();
      part && part.getInput().getDefiningOp<IotaOp>()) {
    Extent start = part.getStarts()[0];
    return Interval{start, start} +
           *Interval{0, shapeOf(part)[0] - 1}.times(part.getSteps()[0], ranges);
  }

  Operation *op = value.getDefiningOp();
  if (isView(op) || isa_and_present<GatherOp, TransferOp>(op))
    return rangeOf(op->getOperand(0), ranges, depth - 1);
  if (isa_and_present<IotaOp>(op))
    return Interval{0, shapeOf(value)[0] - 1};
  if (auto constant = dyn_cast_or_null<ConstantOp>(op))
    return rangeOfConstant(constant);
  if (auto check = dyn_cast_or_null<CheckIndexOp>(op))
    return Interval{0, check.getSize() - 1};
  if (auto reduce = dyn_cast_or_null<ReduceOp>(op);
      reduce && reduce.getKind() == ReduceKind::ArgMax) {
    Extent count =
        product(pickAxes(shapeOf(reduce.getInput()), reduce.getAxes()));
    return Interval{0, max(count - 1, 0)};
  }
  if (auto map = dyn_cast_or_null<MapOp>(op))
    if (std::optional<Interval> range = rangeOfMap(map, ranges, depth);
        range && range->fits(elementTypeOf(value), ranges))
      return range;
  return std::nullopt;
}

/// What `check_index` would give, where it cannot fail. Otherwise null.
static Value proveIndex(Value index, Extent size, Rewriter &rewriter) {
  std::optional<Interval> range = rangeOf(index, rewriter.ranges);
  if (!range)
    return nullptr;
  Value wide = rewriter.cast(index, rewriter.getI64Type());
  if (range->isBelow(size, rewriter.ranges))
    return wide;
  if ((*range + Interval{size, size}).isBelow(size, rewriter.ranges))
    return rewriter.add(wide, rewriter.fill(typeOf(wide), size));
  return nullptr;
}

template <class Op>
static Value markInBounds(Op op, Rewriter &rewriter) {
  if (op.getInBounds())
    return nullptr;
  SmallVector<Value> indices;
  for (auto [index, axis] : llvm::zip(op.getIndices(), op.getAxes())) {
    indices.push_back(
        proveIndex(index, shapeOf(op->getOperand(0))[axis], rewriter));
    if (!indices.back())
      return nullptr;
  }
  auto proven = cast<Op>(rewriter.clone(*op));
  proven.getIndicesMutable().assign(indices);
  proven.setInBounds(true);
  return proven;
}

static Value decideComparison(MapOp op, Rewriter &rewriter) {
  Fn function = op.getFunction();
  if (!llvm::is_contained({Fn::Lt, Fn::Le, Fn::Gt, Fn::Ge, Fn::Eq, Fn::Ne,
                           Fn::Maximum, Fn::Minimum},
                          function))
    return nullptr;
  Value x = op.getOperand(0), y = op.getOperand(1);
  if (function == Fn::Gt || function == Fn::Le)
    std::swap(x, y);
  const SizeRanges &ranges = rewriter.ranges;
  std::optional<Interval> a = rangeOf(x, ranges), b = rangeOf(y, ranges);
  if (!a || !b)
    return nullptr;

  bool atMost = ranges.proveAtMost(a->high, b->low);
  bool atLeast = ranges.proveAtMost(b->high, a->low);
  if (function == Fn::Maximum || function == Fn::Minimum) {
    if (!atMost && !atLeast)
      return nullptr;
    return atLeast == (function == Fn::Maximum) ? x : y;
  }
  bool less = a->precedes(*b, ranges);
  if (function == Fn::Eq || function == Fn::Ne) {
    bool differ = less || b->precedes(*a, ranges);
    if (!differ && !(atMost && atLeast))
      return nullptr;
    return rewriter.like(op, differ == (function == Fn::Ne));
  }
  if (!less && !atLeast)
    return nullptr;
  return rewriter.like(op, less == (function == Fn::Lt || function == Fn::Gt));
}

Value transforms::decideByRange(Operation *op, Rewriter &rewriter) {
  if (auto map = dyn_cast<MapOp>(op))
    return decideComparison(map, rewriter);
  if (auto check = dyn_cast<CheckIndexOp>(op))
    return proveIndex(check.getInput(), check.getSize(), rewriter);
  if (auto check = dyn_cast<CheckOp>(op))
    return isOne(check.getCondition()) ? check.getInput() : nullptr;
  if (auto gather = dyn_cast<GatherOp>(op))
    return markInBounds(gather, rewriter);
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return markInBounds(scatter, rewriter);
  return nullptr;
}
