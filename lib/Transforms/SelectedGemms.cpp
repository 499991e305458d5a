// A GEMM computes only the elements that are read, and skips those of an
// operand that are zero. Digits that move both sides become a batch.
#include "Transforms/Rules.h"
#include "Transforms/Selection.h"

using namespace croton;
using namespace croton::graph;
using namespace croton::transforms;
using namespace mlir;

namespace {

/// The selected matrix is [rows, columns]. Each of the product's other two
/// tensors has one of those axes, and an inner axis that stays whole.
class SelectedGemm {
public:
  static std::optional<SelectedGemm> plan(Selection selection, Extent inner);

  /// Of rows [M, inner] and columns [N, inner].
  Value multiply(Value rows, Value columns, Rewriter &rewriter) const;
  /// Of the sparse matrix and columns [N, inner], as a `type` [M, inner].
  Value multiplySparse(Value columns, graph::TensorType type,
                       Rewriter &rewriter) const;

private:
  SelectedGemm(Selection selection, Extent inner);
  Shape sizesOf(const Variables &digits, Extent last) const {
    return {product(selection.space.sizesOf(parts.shared)),
            product(selection.space.sizesOf(digits)), last};
  }
  Shape getResultShape() const {
    return sizesOf(parts.rows, product(selection.space.sizesOf(parts.columns)));
  }
  Variables getOrder() const {
    return concatenate({parts.shared, parts.rows, parts.columns});
  }

  Selection selection;
  Extent inner;
  Selection::Side left, right;
  Factoring parts;
};

} // namespace

/// The batch, if there is one, and the rows or the columns.
static Selection::Side sideOf(const Coordinates &position, bool columns) {
  Coordinates coordinates = position;
  coordinates.erase(coordinates.end() - (columns ? 2 : 1));
  return {axisRange(0, coordinates.size()), coordinates, {}};
}

static Value swapLastAxes(Value matrices, Rewriter &rewriter) {
  return rewriter.transpose(matrices,
                            rankOf(matrices) == 2 ? Axes{1, 0} : Axes{0, 2, 1});
}

SelectedGemm::SelectedGemm(Selection found, Extent inner)
    : selection(std::move(found)), inner(inner),
      left(sideOf(selection.position, false)),
      right(sideOf(selection.position, true)),
      parts(selection.digitsOf(left.coordinates),
            selection.digitsOf(right.coordinates)) {
  left.variables = concatenate({parts.shared, parts.rows});
  right.variables = concatenate({parts.shared, parts.columns});
}

std::optional<SelectedGemm> SelectedGemm::plan(Selection selection,
                                               Extent inner) {
  Shape whole(shapeOf(selection.large));
  Shape lhs = sideOf(whole, false).coordinates;
  Shape rhs = sideOf(whole, true).coordinates;
  SelectedGemm gemm(std::move(selection), inner);
  const Selection &found = gemm.selection;
  if (found.guard || !found.isInside(gemm.left, lhs) ||
      !found.isInside(gemm.right, rhs) ||
      gemm.getOrder().size() != found.space.getDigits().size())
    return std::nullopt;

  lhs.push_back(inner);
  rhs.push_back(inner);
  auto cost = [&](ArrayRef<Extent> a, ArrayRef<Extent> b, ArrayRef<Extent> c) {
    return costOfProduct(a, b, c, estimateSize(c) * estimateSize(inner));
  };
  if (!isWorthIt(cost(gemm.sizesOf(gemm.parts.rows, inner),
                      gemm.sizesOf(gemm.parts.columns, inner),
                      gemm.getResultShape()),
                 cost(lhs, rhs, whole)))
    return std::nullopt;
  return gemm;
}

Value SelectedGemm::multiply(Value rows, Value columns,
                             Rewriter &rewriter) const {
  rows = rewriter.reshape(selection.gather(rows, left, rewriter),
                          sizesOf(parts.rows, inner));
  columns = rewriter.reshape(selection.gather(columns, right, rewriter),
                             sizesOf(parts.columns, inner));
  return selection.reorder(rewriter.gemm(rows, swapLastAxes(columns, rewriter)),
                           getOrder(), selection.space.getDigits(), rewriter);
}

Value SelectedGemm::multiplySparse(Value columns, graph::TensorType type,
                                   Rewriter &rewriter) const {
  Value dense = rewriter.reshape(selection.reorder(selection.small,
                                                   selection.space.getDigits(),
                                                   getOrder(), rewriter),
                                 getResultShape());
  columns = rewriter.reshape(selection.gather(columns, right, rewriter),
                             sizesOf(parts.columns, inner));
  return selection.scatter(rewriter.gemm(dense, columns), left, type, rewriter);
}

static Value computeWhatIsRead(Value small, Rewriter &rewriter) {
  std::optional<Selection> selection = Selection::readBy(small, rewriter);
  auto gemm = selection ? selection->large.getDefiningOp<GemmOp>() : nullptr;
  if (!gemm)
    return nullptr;
  auto plan = SelectedGemm::plan(*selection, shapeOf(gemm.getLhs()).back());
  if (!plan)
    return nullptr;
  return plan->multiply(gemm.getLhs(), swapLastAxes(gemm.getRhs(), rewriter),
                        rewriter);
}

static Value skipZeros(Value sparse, Value dense, Rewriter &rewriter) {
  std::optional<Selection> selection = Selection::writtenTo(sparse, rewriter);
  if (!selection)
    return nullptr;
  Shape shape(shapeOf(sparse));
  shape.back() = shapeOf(dense).back();
  auto plan = SelectedGemm::plan(*selection, shape.back());
  if (!plan)
    return nullptr;
  return plan->multiplySparse(dense, typeOf(dense).withShape(shape), rewriter);
}

Value transforms::shrinkGemms(Operation *op, Rewriter &rewriter) {
  if (isa<GatherOp, SubtensorOp>(op))
    return computeWhatIsRead(op->getResult(0), rewriter);
  auto gemm = dyn_cast<GemmOp>(op);
  if (!gemm)
    return nullptr;
  if (Value result = skipZeros(gemm.getLhs(), gemm.getRhs(), rewriter))
    return result;
  Value sparse = swapLastAxes(gemm.getRhs(), rewriter);
  Value result =
      skipZeros(sparse, swapLastAxes(gemm.getLhs(), rewriter), rewriter);
  return result ? swapLastAxes(result, rewriter) : nullptr;
}
