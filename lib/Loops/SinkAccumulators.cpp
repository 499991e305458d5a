#include "Analysis/Safety.h"
#include "Analysis/StepDependence.h"
#include "Loops/BatchOverTime.h"
#include "Loops/Batcher.h"
#include "Loops/Rewrites.h"

using namespace mlir;

namespace croton::graph {

/// Whether the op's result is this operand plus something else.
static bool addsTo(OpOperand &use) {
  Operation *op = use.getOwner();
  bool isFirst = use.getOperandNumber() == 0;
  if (auto map = dyn_cast<MapOp>(op))
    return map.getFunction() == ScalarFunction::Add ||
           (isFirst && map.getFunction() == ScalarFunction::Sub);
  if (auto update = dyn_cast<UpdateOp>(op))
    return isFirst && update.getMode() == UpdateMode::Add;
  auto scatter = dyn_cast<ScatterOp>(op);
  return isFirst && scatter && scatter.getMode() == UpdateMode::Add;
}

/// The values from carry `k` to its next value, if it is only ever added to.
static SmallVector<Value> findRunningTotals(ScanOp scan, unsigned k) {
  SmallVector<Value> totals{scan.getCarries()[k]};
  while (totals.back().hasOneUse() && !elementTypeOf(totals[0]).isInteger(1)) {
    OpOperand &use = *totals.back().use_begin();
    Operation *user = use.getOwner();
    if (user == &scan.getBody()->back() && use.getOperandNumber() == k)
      return totals;
    if (user->getBlock() != scan.getBody() || !addsTo(use) ||
        user->hasAttr(pinnedAttrName))
      break;
    totals.push_back(user->getResult(0));
  }
  return {};
}

namespace {

/// How a value is summed over the steps.
enum class Way : uint8_t {
  /// In a carry, as before.
  Carry,
  Zero,
  /// The same op on the sums of its operands.
  Linear,
  /// One product or scatter over all steps.
  Contract,
  /// One reduction of the reduction's input over all steps.
  Reduce,
  /// A carry of the reduction's input, reduced afterwards.
  Widen,
  /// The sum of a stack.
  Stack,
};

class Sinker {
public:
  Sinker(ScanEditor &editor, ArrayRef<unsigned> accumulators,
         const DenseSet<Value> &totals, const ScanContext &context);

  void sink(unsigned carry);

private:
  Way wayOf(Value value) const {
    return isSplatOf(value, 0) ? Way::Zero : ways.lookup(value);
  }
  Way choose(Operation *op);
  SmallVector<Value> getContracted(Operation *op) const;
  SmallVector<Value> getSummands(Operation *op) const;
  bool isKept(Value value) const;

  Value sum(Value value);
  Value sumInCarry(Value value);
  Value sumLinear(Operation *op);
  Value contract(Operation *op);
  Value contractOuterProduct(Value lhs, Value rhs, Value product);

  ScanEditor &editor;
  mutable ScanOp scan;
  const DenseSet<Value> &totals;
  const SizeRanges &ranges;
  StepDependence dependence;
  Batcher batcher;
  Builder &after;
  MemoryBudget budget;
  DenseMap<Value, Way> ways;
  /// Results of products that the loop does not need, and what follows them.
  DenseSet<Value> costly;
  unsigned carry = 0;
};

} // namespace

Sinker::Sinker(ScanEditor &editor, ArrayRef<unsigned> accumulators,
               const DenseSet<Value> &totals, const ScanContext &context)
    : editor(editor), scan(editor.getScan()), totals(totals),
      ranges(context.ranges), dependence(scan, accumulators),
      batcher(editor, Batcher::Side::After, ranges),
      after(batcher.getBuilder()), budget(scan, context.memoryLimit) {
  // Only ops that a total is made of may spend the budget.
  DenseSet<Value> summed(totals);
  auto ops = scan.getBody()->without_terminator();
  for (Operation &op : llvm::reverse(ops))
    if (op.getNumResults() == 1 && summed.contains(op.getResult(0)))
      summed.insert_range(getSummands(&op));
  for (Operation &op : ops) {
    if (op.getNumResults() != 1 || !dependence.isOutputOnly(&op))
      continue;
    if (isProduct(&op) || llvm::any_of(op.getOperands(), [&](Value operand) {
          return costly.contains(operand);
        }))
      costly.insert(op.getResult(0));
    if (summed.contains(op.getResult(0)))
      ways[op.getResult(0)] = choose(&op);
  }
}

/// The operands in which the op is linear, all at once.
SmallVector<Value> Sinker::getSummands(Operation *op) const {
  if (op->hasAttr(pinnedAttrName))
    return {};
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return {scatter.getBase()};
  if (!isSafeAnywhere(op, ranges) && !ranges.proveLess(0, scan.getSteps()))
    return {};
  if (isView(op) || isa<UpdateOp, ConcatOp>(op))
    return op->getOperands();
  auto map = dyn_cast<MapOp>(op);
  if (!map)
    return {};
  ValueRange inputs = map.getInputs();
  switch (map.getFunction()) {
  case ScalarFunction::Add:
  case ScalarFunction::Sub:
  case ScalarFunction::Neg:
    return inputs;
  case ScalarFunction::Mul:
    if (!isInside(scan, inputs[0]) && isInside(scan, inputs[1]))
      return {inputs[1]};
    [[fallthrough]];
  case ScalarFunction::Div:
    if (isInside(scan, inputs[0]) && !isInside(scan, inputs[1]))
      return {inputs[0]};
    [[fallthrough]];
  default:
    return {};
  }
}

/// The values that one op over all steps needs, if the op has such a form.
SmallVector<Value> Sinker::getContracted(Operation *op) const {
  auto varies = [&](Value value) { return dependence.varies(value); };
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return scatter.getMode() == UpdateMode::Add
               ? SmallVector<Value>(op->getOperands().drop_front())
               : SmallVector<Value>();
  if (op->getNumOperands() != 2 || !llvm::all_of(op->getOperands(), varies))
    return {};
  auto convolution = dyn_cast<ConvolutionOp>(op);
  if (isa<GemmOp>(op) ||
      (convolution && convolution.getKind() == ConvolutionKind::FilterGradient))
    return op->getOperands();

  auto lhs = op->getOperand(0).getDefiningOp<BroadcastOp>();
  auto rhs = op->getOperand(1).getDefiningOp<BroadcastOp>();
  if (!matchMap(op->getResult(0), ScalarFunction::Mul) || !lhs || !rhs ||
      !isa<FloatType>(elementTypeOf(lhs)))
    return {};
  for (int64_t axis : otherAxes(rankOf(lhs), lhs.getAxes()))
    if (!llvm::is_contained(rhs.getAxes(), axis))
      return {};
  return {lhs.getInput(), rhs.getInput()};
}

/// Whether all steps of the value will be in memory whatever its sum does.
bool Sinker::isKept(Value value) const {
  if (batcher.findNewStacks(value).empty())
    return true;
  auto isContracted = [&](Operation *user) {
    return isProduct(user) && dependence.isOutputOnly(user) &&
           user->getBlock() == scan.getBody();
  };
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    return isContracted(user) || (isa<TransposeOp>(user) &&
                                  llvm::any_of(user->getUsers(), isContracted));
  });
}

Way Sinker::choose(Operation *op) {
  // Rows up to these sizes cost little to stack, and stay in cache as a carry.
  constexpr int64_t maxStackedBytes = 4 << 10, maxWidenedBytes = 256 << 10;
  Value value = op->getResult(0);
  bool isTotal = totals.contains(value);
  if (dependence.of(op) == Variation::Invariant || op->hasAttr(pinnedAttrName))
    return Way::Carry;

  if (SmallVector<Value> operands = getContracted(op); !operands.empty())
    if (value.hasOneUse() && budget.reserve(batcher.findNewStacks(operands)))
      return Way::Contract;
  SmallVector<Value> summands = getSummands(op);
  bool gains = llvm::any_of(
      summands, [&](Value summand) { return wayOf(summand) > Way::Zero; });
  if (!summands.empty() && !isa<ScatterOp>(op) && value.hasOneUse() &&
      (gains || isa<UpdateOp, ConcatOp>(op)))
    return Way::Linear;
  if (isTotal)
    return Way::Carry;

  bool canLeave =
      dependence.of(op) == Variation::PerStep || costly.contains(value);
  if (canLeave && estimateBytes(value) <= maxStackedBytes &&
      budget.reserve(value))
    return Way::Stack;
  auto reduce = dyn_cast<ReduceOp>(op);
  if (!reduce || reduce.getKind() != ReduceKind::Sum)
    return Way::Carry;
  if (isKept(reduce.getInput()) &&
      budget.reserve(batcher.findNewStacks(reduce.getInput())))
    return Way::Reduce;
  return estimateBytes(reduce.getInput()) <= maxWidenedBytes ? Way::Widen
                                                             : Way::Carry;
}

Value Sinker::sumInCarry(Value value) {
  if (totals.contains(value)) {
    scan.getBody()->back().setOperand(carry, value);
    return value == scan.getCarries()[carry] ? Value(scan.getInitial()[carry])
                                             : Value(scan.getFinal()[carry]);
  }
  Value zero = editor.before().splat(typeOf(value), 0.0);
  return editor.addCarry(zero, [&](Value total) {
    Builder body = editor.atEnd();
    body.setLoc(value.getLoc());
    return body.map(ScalarFunction::Add, {total, value});
  });
}

Value Sinker::sumLinear(Operation *op) {
  SmallVector<Value> summands = getSummands(op), operands(op->getOperands());
  for (Value &operand : operands)
    if (llvm::is_contained(summands, operand))
      operand = sum(operand);
  Value total = remake(after, op, operands, shapeOf(op->getResult(0)));
  if (summands.size() == operands.size() ||
      ranges.proveLess(0, scan.getSteps()))
    return total;
  // An empty sum is zero even if its factor is not finite.
  Value hasStep = after.transfer(buildHasStep(after, scan), isOnHost(total));
  return after.map(ScalarFunction::Select,
                   {after.broadcast(hasStep, shapeOf(total), {}), total,
                    after.splat(typeOf(total), 0.0)});
}

/// Axes that both broadcasts' inputs have are the batch of a GEMM, and the
/// others its rows and columns.
Value Sinker::contractOuterProduct(Value lhs, Value rhs, Value product) {
  ArrayRef<int64_t> lhsAxes = lhs.getDefiningOp<BroadcastOp>().getAxes();
  ArrayRef<int64_t> rhsAxes = rhs.getDefiningOp<BroadcastOp>().getAxes();
  ArrayRef<Extent> shape = shapeOf(product);
  Axes rows = otherAxes(shape.size(), rhsAxes);
  Axes columns = otherAxes(shape.size(), lhsAxes);
  Axes batch(lhsAxes);
  llvm::erase_if(batch, [&](int64_t k) { return llvm::is_contained(rows, k); });

  auto arrange = [&](Value operand, ArrayRef<int64_t> own) {
    auto broadcast = operand.getDefiningOp<BroadcastOp>();
    ArrayRef<int64_t> axes = broadcast.getAxes();
    Axes order;
    for (int64_t axis : llvm::concat<const int64_t>(batch, own))
      order.push_back(llvm::find(axes, axis) - axes.begin() + 1);
    order.insert(order.begin() + batch.size(), 0);
    Shape matrix{getStepsTaken(scan), croton::product(pickAxes(shape, own))};
    if (!batch.empty())
      matrix.insert(matrix.begin(), croton::product(pickAxes(shape, batch)));
    return after.reshape(
        after.transpose(batcher.all(broadcast.getInput()), order), matrix);
  };
  Value left = transposeMatrix(after, arrange(lhs, rows));
  Value total = after.gemm(left, arrange(rhs, columns));
  Axes order = batch;
  order.append(rows);
  order.append(columns);
  return after.transpose(after.reshape(total, pickAxes(shape, order)),
                         invert(order));
}

Value Sinker::contract(Operation *op) {
  Value result = op->getResult(0), lhs = op->getOperand(0),
        rhs = op->getOperand(1);
  if (isa<MapOp>(op))
    return contractOuterProduct(lhs, rhs, result);
  SmallVector<Value> operands;
  if (isa<ScatterOp>(op)) {
    operands.push_back(sum(lhs));
    for (Value operand : op->getOperands().drop_front())
      operands.push_back(batcher.all(operand));
  } else if (isa<ConvolutionOp>(op)) {
    for (Value operand : {lhs, rhs})
      operands.push_back(mergeAxes(after, batcher.all(operand), 0));
  } else {
    int64_t inner = rankOf(result) - 2;
    auto joinSteps = [&](Value all) {
      return mergeAxes(after, moveAxis(after, all, 0, inner), inner);
    };
    operands.push_back(transposeMatrix(
        after, joinSteps(transposeMatrix(after, batcher.all(lhs)))));
    operands.push_back(joinSteps(batcher.all(rhs)));
  }
  return remake(after, op, operands, shapeOf(result));
}

Value Sinker::sum(Value value) {
  Operation *op = value.getDefiningOp();
  auto sumAxes = [&](Value input, ArrayRef<int64_t> axes) {
    after.setLoc(value.getLoc());
    return after.reduce(ReduceKind::Sum, input, axes);
  };
  switch (wayOf(value)) {
  case Way::Carry:
    return sumInCarry(value);
  case Way::Zero:
    return after.splat(typeOf(value), 0.0);
  case Way::Linear:
    return sumLinear(op);
  case Way::Contract:
    return contract(op);
  case Way::Reduce: {
    Axes axes{0};
    for (int64_t axis : cast<ReduceOp>(op).getAxes())
      axes.push_back(axis + 1);
    return sumAxes(batcher.all(op->getOperand(0)), axes);
  }
  case Way::Widen:
    return sumAxes(sumInCarry(op->getOperand(0)), cast<ReduceOp>(op).getAxes());
  case Way::Stack:
    return sumAxes(batcher.all(value), {0});
  }
  llvm_unreachable("unknown way of summing");
}

void Sinker::sink(unsigned accumulator) {
  carry = accumulator;
  Value next = scan.getNextCarries()[carry], last = scan.getFinal()[carry];
  if (wayOf(next) == Way::Carry)
    return;
  auto uses = llvm::to_vector(llvm::make_pointer_range(last.getUses()));
  Value total = sum(next);
  for (OpOperand *use : uses)
    use->set(total);
}

void sinkAccumulators(ScanOp scan, const ScanContext &context) {
  SmallVector<unsigned> accumulators;
  DenseSet<Value> totals;
  for (unsigned k : llvm::seq(scan.getNumCarries())) {
    SmallVector<Value> running = findRunningTotals(scan, k);
    totals.insert_range(running);
    if (!running.empty())
      accumulators.push_back(k);
  }
  if (accumulators.empty() || hasOwnSizes(scan))
    return;
  ScanEditor editor(scan);
  Sinker sinker(editor, accumulators, totals, context);
  for (unsigned k : accumulators)
    sinker.sink(k);
  editor.commit();
}

} // namespace croton::graph
