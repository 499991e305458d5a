// GEMMs, convolutions and the gradients of pooling.
#include "Transforms/Rules.h"

using namespace croton;
using namespace croton::graph;
using namespace croton::transforms;
using namespace mlir;

static Value simplifyGemm(GemmOp op, Rewriter &rewriter) {
  Value lhs = op.getLhs(), rhs = op.getRhs();
  ArrayRef<Extent> shape = shapeOf(op);
  int64_t rank = shape.size();
  if (rank == 3 && shape[0] == 1)
    return rewriter.gemm(rewriter.pick(lhs, 0, 0), rewriter.pick(rhs, 0, 0));
  if (rank == 3 && shape[1] == 1 && shape[2] == 1)
    return rewriter.sum(rewriter.mul(lhs, rewriter.reshape(rhs, shapeOf(lhs))),
                        2);

  // An outer product fuses with its users. Inside a scan it stays, since the
  // products of all steps may add up to one GEMM.
  if (shapeOf(lhs).back() != 1 || op->getParentOfType<ScanOp>())
    return nullptr;
  auto spread = [&](Value vector, int64_t axis) {
    return rewriter.broadcast(rewriter.pick(vector, axis, 0), shape,
                              otherAxes(rank, axis));
  };
  Value column = spread(lhs, rank - 1);
  return rewriter.mul(column, spread(rhs, rank - 2));
}

static Value transposeGemm(TransposeOp op, Rewriter &rewriter) {
  auto gemm = op.getInput().getDefiningOp<GemmOp>();
  ArrayRef<int64_t> order = op.getPermutation();
  if (!gemm || !rewriter.isOnlyUse(gemm) ||
      (order.size() == 3 && order[0] != 0))
    return nullptr;
  Value lhs = rewriter.transpose(gemm.getRhs(), order);
  return rewriter.gemm(lhs, rewriter.transpose(gemm.getLhs(), order));
}

Value transforms::simplifyProducts(Operation *op, Rewriter &rewriter) {
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return transposeGemm(transpose, rewriter);
  bool isBilinear = isa<GemmOp, ConvolutionOp>(op);
  if (!isBilinear && !isa<UnpoolOp, RepoolOp>(op))
    return nullptr;
  if (isZero(op->getOperand(0)) || (isBilinear && isZero(op->getOperand(1))))
    return rewriter.like(op->getResult(0), 0);
  auto gemm = dyn_cast<GemmOp>(op);
  return gemm ? simplifyGemm(gemm, rewriter) : nullptr;
}
