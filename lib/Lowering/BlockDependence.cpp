#include "Lowering/BlockDependence.h"

#include "Graph/Model.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace croton::graph;

SmallVector<Value> croton::getUsedValues(Operation *op) {
  SetVector<Value> values(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), values);
  return SmallVector<Value>(values.getArrayRef());
}

bool croton::isBarrier(Operation *op) {
  auto scan = dyn_cast<ScanOp>(op);
  return isa<RequireOp, DefineSizeOp>(op) || (scan && scan.getTaken());
}

bool croton::isSource(Operation *op) {
  return isa<ConstantOp, StoredOp, SizeOp, IotaOp>(op);
}

SmallVector<Value> croton::getReplacedArguments(Block &block) {
  SmallVector<Value> replaced(block.getTerminator()->getNumOperands());
  if (auto scan = dyn_cast<ScanOp>(block.getParentOp()))
    llvm::copy(scan.getCarries(), replaced.begin());
  if (auto function = dyn_cast<func::FuncOp>(block.getParentOp()))
    for (auto [k, argument] : llvm::enumerate(getUpdatedArguments(function)))
      if (argument)
        replaced[k] = block.getArgument(*argument);
  return replaced;
}
