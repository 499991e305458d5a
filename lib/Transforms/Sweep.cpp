#include "Transforms/Sweep.h"

#include "Graph/Model.h"

using namespace croton;
using namespace croton::graph;
using namespace croton::transforms;
using namespace mlir;

namespace {

/// Ops are equal when they give the same value, wherever they came from.
struct SameValue : DenseMapInfo<Operation *> {
  static SmallVector<Value, 4> operandsOf(Operation *op) {
    SmallVector<Value, 4> operands(op->getOperands());
    auto map = dyn_cast<MapOp>(op);
    if (map &&
        llvm::is_contained({Fn::Add, Fn::Mul, Fn::Eq, Fn::Ne, Fn::BitAnd,
                            Fn::BitOr, Fn::BitXor},
                           map.getFunction()) &&
        std::less<>()(operands[1].getImpl(), operands[0].getImpl()))
      std::swap(operands[0], operands[1]);
    return operands;
  }

  static unsigned getHashValue(const Operation *key) {
    auto *op = const_cast<Operation *>(key);
    return llvm::hash_combine(op->getName(), op->getResult(0).getType(),
                              llvm::hash_combine_range(operandsOf(op)),
                              isa<CheckIndexOp>(op) ? llvm::hash_code(0)
                                                    : op->hashProperties());
  }

  static bool isEqual(const Operation *first, const Operation *second) {
    auto *a = const_cast<Operation *>(first);
    auto *b = const_cast<Operation *>(second);
    if (a == b)
      return true;
    for (Operation *special : {getEmptyKey(), getTombstoneKey()})
      if (a == special || b == special)
        return false;
    if (a->getName() != b->getName() || operandsOf(a) != operandsOf(b) ||
        a->getResult(0).getType() != b->getResult(0).getType() ||
        a->getRawDictionaryAttrs() != b->getRawDictionaryAttrs())
      return false;
    // The wording does not matter: only the first of two such checks can fail.
    if (auto check = dyn_cast<CheckIndexOp>(a))
      return check.getSize() == cast<CheckIndexOp>(b).getSize();
    return a->getName().compareOpProperties(a->getPropertiesStorage(),
                                            b->getPropertiesStorage());
  }
};

class Sweep : OpBuilder::Listener {
public:
  Sweep(ArrayRef<Rules> families, bool usesAreKnown)
      : families(families), usesAreKnown(usesAreKnown) {}

  void visit(Block &block, SizeRanges ranges);

  bool changed = false;

private:
  /// Returns the new ops that took the op's place, in order.
  SmallVector<Operation *> visit(Operation *op, SizeRanges &ranges,
                                 bool mayRewrite);
  SmallVector<Operation *> visitBranch(IfOp op, const SizeRanges &ranges);
  Value applyRules(Operation *op, const SizeRanges &ranges);
  void replace(Operation *op, ValueRange values);
  void forget(Operation *op);

  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    made.push_back(op);
  }

  ArrayRef<Rules> families;
  bool usesAreKnown;
  /// The visited ops whose results are in scope.
  DenseSet<Operation *, SameValue> available;
  SmallVector<Operation *> made;
};

} // namespace

static bool isValueOp(Operation *op) {
  return op->getNumResults() == 1 && op->getNumRegions() == 0;
}

void Sweep::forget(Operation *op) {
  if (!isValueOp(op))
    return;
  if (auto found = available.find(op); found != available.end() && *found == op)
    available.erase(found);
}

/// Erases at once what dies with the op, to keep the counts of uses exact.
void Sweep::replace(Operation *op, ValueRange values) {
  changed = true;
  if (!values.empty())
    op->replaceAllUsesWith(values);
  for (SmallVector<Operation *> dead{op}; !dead.empty();) {
    Operation *next = dead.pop_back_val();
    forget(next);
    for (OpOperand &operand : next->getOpOperands()) {
      Operation *source = operand.get().getDefiningOp();
      operand.drop();
      if (source && isValueOp(source) && source->use_empty())
        dead.push_back(source);
    }
    next->erase();
  }
}

Value Sweep::applyRules(Operation *op, const SizeRanges &ranges) {
  Rewriter rewriter(op, ranges, usesAreKnown);
  rewriter.setListener(this);
  for (Rules rules : families) {
    Value value = rules(op, rewriter);
    if (value)
      value = rewriter.reshape(value, shapeOf(op->getResult(0)));
    for (Operation *&fresh : llvm::reverse(made))
      if (fresh->use_empty() && fresh->getResult(0) != value)
        std::exchange(fresh, nullptr)->erase();
    llvm::erase(made, nullptr);
    if (value)
      return value;
  }
  return nullptr;
}

SmallVector<Operation *> Sweep::visitBranch(IfOp op, const SizeRanges &ranges) {
  Block &yes = op.getThenRegion().front(), &no = op.getElseRegion().front();
  if (getSplatValue(op.getCondition())) {
    Block &taken = isZero(op.getCondition()) ? no : yes;
    auto moved = llvm::to_vector_of<Operation *>(
        llvm::make_pointer_range(taken.without_terminator()));
    for (Operation *inner : moved)
      inner->moveBefore(op);
    replace(op, SmallVector<Value>(taken.back().getOperands()));
    return moved;
  }
  visit(yes, ranges);
  visit(no, ranges);
  for (auto [result, a, b] : llvm::zip(
           op.getResults(), yes.back().getOperands(), no.back().getOperands()))
    if (a == b)
      result.replaceAllUsesWith(a);
  return {};
}

SmallVector<Operation *> Sweep::visit(Operation *op, SizeRanges &ranges,
                                      bool mayRewrite) {
  if (auto branch = dyn_cast<IfOp>(op))
    return visitBranch(branch, ranges);
  if (auto scan = dyn_cast<ScanOp>(op))
    visit(*scan.getBody(), ranges);
  if (auto require = dyn_cast<RequireOp>(op)) {
    if (!assumeRequirement(require, ranges))
      op->erase();
    return {};
  }
  if (!isValueOp(op))
    return {};

  if (op->use_empty()) {
    replace(op, {});
  } else if (auto twin = available.find(op); twin != available.end()) {
    replace(op, (*twin)->getResults());
  } else if (Value value = mayRewrite && !op->hasAttr(pinnedAttrName)
                               ? applyRules(op, ranges)
                               : nullptr) {
    assert(value.getType() == op->getResult(0).getType());
    replace(op, value);
  } else {
    available.insert(op);
  }
  return std::exchange(made, {});
}

void Sweep::visit(Block &block, SizeRanges ranges) {
  // Bounds the work for one op, whatever the rules and the graph are.
  constexpr int mostVisits = 2000;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    SmallVector<Operation *> pending{&op};
    for (int visits = 0; !pending.empty(); ++visits) {
      SmallVector<Operation *> next =
          visit(pending.pop_back_val(), ranges, visits < mostVisits);
      llvm::append_range(pending, llvm::reverse(next));
    }
  }
  for (Operation &op : block)
    forget(&op);
}

bool transforms::sweep(func::FuncOp function, ArrayRef<Rules> families,
                       bool usesAreKnown) {
  Sweep walk(families, usesAreKnown);
  walk.visit(function.front(), getSizeRanges(function));
  return walk.changed;
}
