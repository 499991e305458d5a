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

} // namespace croton::graph
