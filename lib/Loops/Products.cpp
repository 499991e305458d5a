#include "Loops/Products.h"

#include "Analysis/Cost.h"
#include "Analysis/StepDependence.h"
#include "Loops/BatchOverTime.h"

using namespace mlir;

namespace croton::graph {

std::optional<WeightedProduct> WeightedProduct::match(ScanOp scan,
                                                      Operation *op) {
  if (!isProduct(op) || op->getBlock() != scan.getBody() ||
      op->hasAttr(pinnedAttrName))
    return std::nullopt;
  bool isDataLeft = isInside(scan, op->getOperand(0));
  if (isDataLeft == isInside(scan, op->getOperand(1)))
    return std::nullopt;
  if (auto gemm = dyn_cast<GemmOp>(op)) {
    int64_t columns = rankOf(gemm) - 1, rows = columns - 1;
    return isDataLeft ? WeightedProduct{op, 0, columns, rows, columns}
                      : WeightedProduct{op, 1, rows, columns, rows};
  }
  auto convolution = cast<ConvolutionOp>(op);
  if (!isDataLeft || convolution.getGroups() != 1 ||
      convolution.getKind() == ConvolutionKind::FilterGradient)
    return std::nullopt;
  return convolution.getKind() == ConvolutionKind::Forward
             ? WeightedProduct{op, 0, 1, 1, 0}
             : WeightedProduct{op, 0, 1, 0, 1};
}

Value WeightedProduct::build(Builder &builder, Value data,
                             Value weights) const {
  Shape shape(shapeOf(getResult()));
  shape[channelAxis] = shapeOf(weights)[outputAxis];
  if (dataOperand == 1)
    std::swap(data, weights);
  return remake(builder, op, {data, weights}, shape);
}

MapOp findEnclosingSum(ScanOp scan, Value value) {
  if (!value.hasOneUse() || value.user_begin()->getBlock() != scan.getBody())
    return nullptr;
  auto user = dyn_cast<MapOp>(*value.user_begin());
  return user && user.getFunction() == ScalarFunction::Add ? user : nullptr;
}

SmallVector<Value> getTerms(ScanOp scan, MapOp sum) {
  SmallVector<Value> terms, pending(llvm::reverse(sum.getInputs()));
  while (!pending.empty()) {
    Value term = pending.pop_back_val();
    MapOp add = matchMap(term, ScalarFunction::Add);
    if (add && isInside(scan, term) && term.hasOneUse())
      llvm::append_range(pending, llvm::reverse(add.getInputs()));
    else
      terms.push_back(term);
  }
  return terms;
}

} // namespace croton::graph
