// Removes carries that never change, stay zero or repeat another.
#include "Analysis/ValueNumbering.h"
#include "Loops/Rewrites.h"

using namespace mlir;

namespace croton::graph {

/// Each round below gives up a guess that proved wrong; few scans need three.
static constexpr int maxRounds = 16;

static void replaceCarry(ScanOp scan, unsigned k, Value current, Value last) {
  scan.getCarries()[k].replaceAllUsesWith(current);
  scan.getFinal()[k].replaceAllUsesWith(last);
}

static bool givesZero(Operation *op, function_ref<bool(Value)> isZero) {
  ValueRange operands = op->getOperands();
  if (auto map = dyn_cast<MapOp>(op)) {
    switch (map.getFunction()) {
    case ScalarFunction::Mul:
      return llvm::any_of(operands, isZero);
    case ScalarFunction::Div:
      return isZero(operands[0]);
    case ScalarFunction::Select:
      return llvm::all_of(operands.drop_front(), isZero);
    case ScalarFunction::Add:
    case ScalarFunction::Sub:
    case ScalarFunction::Neg:
    case ScalarFunction::Cast:
      return llvm::all_of(operands, isZero);
    default:
      return false;
    }
  }
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return reduce.getKind() == ReduceKind::Sum && isZero(operands[0]);
  if (isa<GemmOp, ConvolutionOp>(op))
    return llvm::any_of(operands, isZero);
  if (isa<UpdateOp, ScatterOp>(op))
    return llvm::all_of(operands.take_front(2), isZero);
  if (isa<ConcatOp>(op))
    return llvm::all_of(operands, isZero);
  return (isView(op) || isa<GatherOp, UnpoolOp, RepoolOp, TransferOp>(op)) &&
         isZero(operands[0]);
}

static void removeZeroCarries(ScanOp scan) {
  SmallVector<unsigned> guesses;
  for (auto [k, initial] : llvm::enumerate(scan.getInitial()))
    if (isSplatOf(initial, 0))
      guesses.push_back(k);
  for (int round = 0; round < maxRounds && !guesses.empty(); ++round) {
    DenseSet<Value> zeros;
    auto isZero = [&](Value value) {
      return zeros.contains(value) || isSplatOf(value, 0);
    };
    for (unsigned k : guesses)
      zeros.insert(scan.getCarries()[k]);
    for (Operation &op : *scan.getBody())
      if (givesZero(&op, isZero))
        zeros.insert(op.getResult(0));
    auto isWrong = [&](unsigned k) {
      return !isZero(scan.getNextCarries()[k]);
    };
    if (llvm::any_of(guesses, isWrong)) {
      llvm::erase_if(guesses, isWrong);
      continue;
    }
    for (unsigned k : guesses) {
      Value zero = scan.getInitial()[k], next = scan.getNextCarries()[k];
      replaceCarry(scan, k, zero, zero);
      next.replaceUsesWithIf(zero, [&](OpOperand &use) {
        return scan->isProperAncestor(use.getOwner());
      });
    }
    return;
  }
}

/// For each carry, the first one with the same key.
template <class Key>
static SmallVector<unsigned> group(ScanOp scan,
                                   function_ref<Key(unsigned)> keyOf) {
  DenseMap<Key, unsigned> first;
  return llvm::map_to_vector(llvm::seq(scan.getNumCarries()), [&](unsigned k) {
    return first.try_emplace(keyOf(k), k).first->second;
  });
}

static void removeEqualCarries(ScanOp scan) {
  SmallVector<unsigned> guess =
      group<Value>(scan, [&](unsigned k) { return scan.getInitial()[k]; });
  for (int round = 0; round < maxRounds; ++round) {
    if (llvm::equal(guess, llvm::seq(scan.getNumCarries())))
      return;
    ValueNumbering numbering;
    for (auto [carry, twin] : llvm::zip(scan.getCarries(), guess))
      numbering.assumeEqual(carry, scan.getCarries()[twin]);
    numbering.visit(*scan.getBody());
    auto refined = group<std::pair<unsigned, Value>>(scan, [&](unsigned k) {
      return std::pair(guess[k], numbering.leaderOf(scan.getNextCarries()[k]));
    });
    if (std::exchange(guess, refined) != refined)
      continue;
    for (auto [k, twin] : llvm::enumerate(guess))
      if (k != twin)
        replaceCarry(scan, k, scan.getCarries()[twin], scan.getFinal()[twin]);
    for (Operation &op : *scan.getBody())
      for (Value result : op.getResults())
        if (Value leader = numbering.leaderOf(result); leader != result)
          result.replaceAllUsesWith(leader);
    return;
  }
}

void simplifyCarries(ScanOp scan, const ScanContext &) {
  for (auto [k, initial] : llvm::enumerate(scan.getInitial())) {
    Value next = scan.getNextCarries()[k];
    if (next == scan.getCarries()[k] || next == initial)
      replaceCarry(scan, k, initial, initial);
  }
  removeZeroCarries(scan);
  removeEqualCarries(scan);
}

} // namespace croton::graph
