// GEMMs, convolutions and the gradients of pooling.
#include "Transforms/Axes.h"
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

/// Brings a sum next to its GEMM, which can then accumulate into it.
static Value addBeforeReshape(MapOp sum, Rewriter &rewriter) {
  auto a = sum.getOperand(0).getDefiningOp<ReshapeOp>();
  auto b = sum.getOperand(1).getDefiningOp<ReshapeOp>();
  auto isGemm = [&](ReshapeOp op) {
    return op.getInput().getDefiningOp<GemmOp>() && rewriter.isOnlyUse(op);
  };
  if (!a || !b || a.getInput().getType() != b.getInput().getType() ||
      !(isGemm(a) || isGemm(b)))
    return nullptr;
  return rewriter.add(a.getInput(), b.getInput());
}

/// A product written as the sum of two broadcasts multiplied.
static Value recognizeGemm(ReduceOp op, Rewriter &rewriter) {
  MapOp terms = matchMap(op.getInput(), Fn::Mul);
  if (op.getKind() != ReduceKind::Sum || !terms || !isFloat(terms) ||
      !rewriter.isOnlyUse(terms))
    return nullptr;
  auto lhs = terms.getOperand(0).getDefiningOp<BroadcastOp>();
  auto rhs = terms.getOperand(1).getDefiningOp<BroadcastOp>();
  if (!lhs || !rhs)
    return nullptr;
  Factoring parts(Axes(lhs.getAxes()), Axes(rhs.getAxes()));
  Axes batch, inner;
  for (int64_t axis : parts.shared)
    (llvm::is_contained(op.getAxes(), axis) ? inner : batch).push_back(axis);
  Axes order = concatenate({batch, parts.rows, parts.columns});
  ArrayRef<Extent> shape = shapeOf(terms);
  auto isLong = [&](const Axes &axes) {
    return estimateSize(pickAxes(shape, axes)) >= 4;
  };
  if (ArrayRef(inner) != op.getAxes() || int64_t(order.size()) != rankOf(op) ||
      !isLong(parts.rows) || !isLong(parts.columns) || !isLong(inner))
    return nullptr;

  auto matrices = [&](BroadcastOp source, const Axes &down,
                      const Axes &across) {
    Axes wanted = concatenate({batch, down, across});
    auto count = [&](const Axes &axes) {
      return product(pickAxes(shape, axes));
    };
    return rewriter.reshape(
        rewriter.transpose(source.getInput(),
                           positionsIn(source.getAxes(), wanted)),
        {count(batch), count(down), count(across)});
  };
  Value left = matrices(lhs, parts.rows, inner);
  Value result = rewriter.gemm(left, matrices(rhs, inner, parts.columns));
  return rewriter.transpose(rewriter.reshape(result, pickAxes(shape, order)),
                            positionsIn(order, otherAxes(shape.size(), inner)));
}

static bool coversItsInput(ConvolutionOp op) {
  ArrayRef<Extent> window = shapeOf(op.getFilter()).drop_front(2);
  for (auto [size, dilation, pad] :
       llvm::zip(window, op.getDilations(), op.getPads()))
    if (pad != 0 || (dilation != 1 && size != 1))
      return false;
  return op.getGroups() == 1 &&
         window == shapeOf(op.getInput()).drop_front(2) &&
         product(shapeOf(op.getOutput()).drop_front(2)) == 1;
}

/// A transpose or reversal that leaves the first axis alone.
static bool shufflesRows(Operation *op) {
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return transpose.getPermutation()[0] == 0;
  auto part = dyn_cast<SubtensorOp>(op);
  return part && part.getType() == part.getInput().getType() &&
         part.getSteps()[0] == 1;
}

/// The same shuffle of another number of rows, or its inverse.
static Value shuffleRows(Operation *model, Value rows, bool inverse,
                         Rewriter &rewriter) {
  if (auto transpose = dyn_cast<TransposeOp>(model)) {
    Axes order(transpose.getPermutation());
    return rewriter.transpose(rows, inverse ? invert(order) : order);
  }
  Slice reversal = Slice::of(cast<SubtensorOp>(model));
  reversal.sizes[0] = shapeOf(rows)[0];
  return reversal.read(rows, rewriter);
}

/// With one position, a convolution is a GEMM. The images are shuffled instead
/// of the filters, which are usually more and can then be read in place.
static Value multiplyImages(ConvolutionOp op, Rewriter &rewriter) {
  auto flatten = [&](Value rows) {
    ArrayRef<Extent> shape = shapeOf(rows);
    return rewriter.reshape(rows, {shape[0], product(shape.drop_front())});
  };
  auto transpose = [&](Value rows) {
    return rewriter.transpose(flatten(rows), {1, 0});
  };
  if (op.getKind() == ConvolutionKind::FilterGradient) {
    Value gradients = transpose(op.getOutput());
    return rewriter.gemm(gradients, flatten(op.getInput()));
  }
  Chain shuffles(op.getFilter(), shufflesRows);
  Value filters = shuffles.getSource(), rows = op.getLhs();
  if (op.getKind() == ConvolutionKind::Forward) {
    for (Operation *shuffle : shuffles.getOps())
      rows = shuffleRows(shuffle, rows, true, rewriter);
    rows = flatten(rows);
    return rewriter.gemm(rows, transpose(filters));
  }
  Shape shape(shapeOf(filters));
  shape[0] = shapeOf(rows)[0];
  rows = flatten(rows);
  rows = rewriter.reshape(rewriter.gemm(rows, flatten(filters)), shape);
  for (Operation *shuffle : llvm::reverse(shuffles.getOps()))
    rows = shuffleRows(shuffle, rows, false, rewriter);
  return rows;
}

Value transforms::simplifyProducts(Operation *op, Rewriter &rewriter) {
  if (MapOp sum = matchMap(op->getResult(0), Fn::Add))
    return addBeforeReshape(sum, rewriter);
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return recognizeGemm(reduce, rewriter);
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return transposeGemm(transpose, rewriter);
  bool isBilinear = isa<GemmOp, ConvolutionOp>(op);
  if (!isBilinear && !isa<UnpoolOp, RepoolOp>(op))
    return nullptr;
  if (isZero(op->getOperand(0)) || (isBilinear && isZero(op->getOperand(1))))
    return rewriter.like(op->getResult(0), 0);
  if (auto convolution = dyn_cast<ConvolutionOp>(op);
      convolution && coversItsInput(convolution))
    return multiplyImages(convolution, rewriter);
  auto gemm = dyn_cast<GemmOp>(op);
  return gemm ? simplifyGemm(gemm, rewriter) : nullptr;
}
