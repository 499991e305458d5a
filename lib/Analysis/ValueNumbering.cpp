#include "Analysis/ValueNumbering.h"

using namespace mlir;

namespace croton::graph {

SmallVector<const void *> ValueNumbering::numberOperands(Operation *op) const {
  SmallVector<const void *> numbers;
  for (Value operand : op->getOperands())
    numbers.push_back(leaderOf(operand).getAsOpaquePointer());
  if (matchMap(op->getResult(0), ScalarFunction::Add) ||
      matchMap(op->getResult(0), ScalarFunction::Mul))
    llvm::sort(numbers);
  return numbers;
}

void ValueNumbering::visit(Block &block) {
  for (Operation &op : block) {
    if (op.getNumResults() != 1 || op.getNumRegions() != 0)
      continue;
    SmallVector<const void *> operands = numberOperands(&op);
    Type type = op.getResult(0).getType();
    auto &bucket =
        ops[llvm::hash_combine(op.getName(), op.hashProperties(), type,
                               llvm::hash_combine_range(operands))];
    auto *match = llvm::find_if(bucket, [&](Operation *other) {
      return other->getName() == op.getName() &&
             other->getResult(0).getType() == type &&
             op.getName().compareOpProperties(op.getPropertiesStorage(),
                                              other->getPropertiesStorage()) &&
             numberOperands(other) == operands;
    });
    if (match == bucket.end())
      bucket.push_back(&op);
    else
      assumeEqual(op.getResult(0), (*match)->getResult(0));
  }
}

} // namespace croton::graph
