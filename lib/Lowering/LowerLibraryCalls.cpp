// Library calls and transfers take strides, not index expressions. An operand
// whose view has none that they accept is copied first.
#include "Graph/Builder.h"
#include "Lowering/LowerLaunches.h"

using namespace mlir;
using namespace croton;
using namespace croton::graph;
using plan::coordinate;
using plan::Layout;

/// Where `element` is, with a layout over `extents` that `fits`.
static Place placeOperand(PlanWriter &plan, const Element &element,
                          ArrayRef<Extent> extents,
                          function_ref<bool(const Layout &)> fits) {
  if (std::optional<Place> place = plan.locate(element, extents)) {
    std::optional<Layout> layout = Layout::of(place->index, extents.size());
    if (layout && fits(*layout))
      return *place;
  }
  Place copy = plan.densify(element.value);
  return {copy.buffer, plan::atPoint(copy.index, element.point)};
}

void croton::lowerGemm(PlanWriter &plan, GemmOp gemm, Place result,
                       bool accumulate) {
  ArrayRef<Extent> shape = shapeOf(gemm);
  bool isBatched = shape.size() == 3;
  Shape extents{isBatched ? shape[0] : 1, shape[shape.size() - 2], shape.back(),
                shapeOf(gemm.getLhs()).back()};
  auto pointOf = [&](int operand) {
    Shape point{coordinate(0), coordinate(plan::gemmAxes[operand][0]),
                coordinate(plan::gemmAxes[operand][1])};
    return Shape(ArrayRef(point).take_back(shape.size()));
  };
  SizeRanges ranges = plan.ranges;
  plan::boundCoordinates(ranges, extents);
  auto place = [&](int operand) {
    const auto *axes = plan::gemmAxes[operand];
    return placeOperand(plan, {gemm.getOperand(operand), pointOf(operand)},
                        extents, [&](const Layout &layout) {
                          return layout.isMatrix(extents, axes[0], axes[1],
                                                 ranges);
                        });
  };
  Place a = place(0), b = place(1);
  plan::GemmOp::create(
      plan, a.buffer, b.buffer, result.buffer,
      Shape{a.index, b.index, plan::atPoint(result.index, pointOf(2))}, extents,
      accumulate);
}

/// Lays the result out in the order of the transpose that is its only user.
static void allocateAsUsed(PlanWriter &plan, Value result) {
  auto transpose = result.hasOneUse()
                       ? dyn_cast<TransposeOp>(*result.user_begin())
                       : nullptr;
  if (!transpose) {
    plan.allocate(result);
    return;
  }
  Shape point =
      pickAxes(plan::coordinates(rankOf(result)), transpose.getPermutation());
  plan.storage.setHome(result, {plan.declare(typeOf(transpose)),
                                plan::flatten(point, shapeOf(transpose))});
}

void croton::lowerConvolution(PlanWriter &plan, ConvolutionOp convolution) {
  allocateAsUsed(plan, convolution);
  SmallVector<Value> buffers;
  Shape indices;
  SmallVector<Shape> shapes;
  Value tensors[] = {convolution.getInput(), convolution.getFilter(),
                     convolution.getOutput()};
  Extent groups = convolution.getGroups();
  Extent filters = shapeOf(tensors[1])[0];
  Extent filtersInGroup =
      filters.divideExactly(groups).value_or(floorDiv(filters, groups));
  for (auto [role, tensor] : llvm::enumerate(tensors)) {
    int64_t grouped = role == 1 ? 0 : 1;
    Shape shape(shapeOf(tensor));
    shape[grouped] = role == 0 ? shapeOf(tensors[1])[1] : filtersInGroup;
    Shape point(llvm::drop_begin(plan::coordinates(shape.size() + 1)));
    point[grouped] += coordinate(0) * shape[grouped];
    shape.insert(shape.begin(), groups);
    bool isResult = tensor == convolution;
    Place place =
        placeOperand(plan, {tensor, point}, shape, [&](const Layout &layout) {
          return isResult || layout.getDenseOrder(shape);
        });
    buffers.push_back(place.buffer);
    indices.push_back(place.index);
    shapes.push_back(shape);
  }
  plan::ConvolutionOp::create(
      plan, convolution.getKind(), buffers[0], buffers[1], buffers[2], indices,
      shapes[0], shapes[1], shapes[2], convolution.getStrides(),
      convolution.getDilations(), convolution.getPads());
}

void croton::lowerTransfer(PlanWriter &plan, TransferOp transfer) {
  ArrayRef<Extent> shape = shapeOf(transfer);
  Shape strides = rowMajorStrides(shape);
  Place from = placeOperand(
      plan, Element::any(transfer.getInput()), shape,
      [&](const Layout &layout) {
        return llvm::all_of(llvm::seq(shape.size()), [&](size_t axis) {
          return shape[axis] == 1 || layout.strides[axis] == strides[axis];
        });
      });
  Extent start = plan::atPoint(from.index, Shape(shape.size(), 0));
  Value to = plan.allocate(transfer).buffer;
  plan::TransferOp::create(plan, from.buffer, to,
                           Shape{start + coordinate(0), coordinate(0)},
                           product(shape));
}
