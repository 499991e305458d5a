// A convolution computes only the outputs that are read, and its gradients skip
// the outputs that are zero. A digit that moves both the image and the filter
// numbers groups. If it is summed over too, it is one more axis of the window.
#include "Transforms/Rules.h"
#include "Transforms/Selection.h"

using namespace croton;
using namespace croton::graph;
using namespace croton::transforms;
using namespace mlir;

namespace {

class SelectedConvolution {
public:
  /// `summed` are the digits that might become an axis of the window.
  static std::optional<SelectedConvolution>
  plan(ConvolutionOp op, const Selection &selection, const Variables &summed);

  bool addsAxis() const { return !taps.empty(); }
  bool isCheaper() const;

  /// The small tensor summed over the new axis, with an axis for each digit.
  Value computeForward(Rewriter &rewriter) const;
  Value computeGradient(Rewriter &rewriter) const;
  /// Those of computeForward.
  Variables getKeptDigits() const {
    return otherAxes(selection.space.getDigits().size(), taps);
  }

private:
  SelectedConvolution(ConvolutionOp op, const Selection &selection)
      : op(op), selection(selection), images{{0}, {selection.position[0]}, {}},
        filters{{0}, {selection.position[1]}, {}} {}

  bool guardWindow(int64_t tap);
  bool addWindowAxis(int64_t tap);
  bool addSpatialAxis(int64_t axis);
  bool assignDigits();

  Shape getShape(const Selection::Side &side) const;
  Shape getStagedShape(const Selection::Side &side) const;
  Value gather(Value tensor, const Selection::Side &side,
               Rewriter &rewriter) const;
  Value convolve(Value lhs, Value rhs, ArrayRef<Extent> shape,
                 Rewriter &rewriter) const;

  mutable ConvolutionOp op;
  Selection selection;
  Selection::Side images, filters;
  /// Of the new axis: the filter's digit and the input's variable, or none.
  Variables taps, frames;
  /// The digits of the new output's axes of space, then of all its axes.
  Variables places, order;

  Axes strides, dilations;
  Shape pads, output;
  Extent groups = 1;
};

} // namespace

/// Names the frame that `tap` moves to. It is shared with the digit, if any,
/// whose windows overlap most.
bool SelectedConvolution::guardWindow(int64_t tap) {
  IndexSpace &space = selection.space;
  Extent image = images.coordinates[0], slope = space.slopeOf(image, tap);
  int64_t sign = space.ranges.proveNonNegative(slope) ? 1 : -1;
  Extent length = space.sizeOf(tap), tapStride = slope * sign;
  Extent position =
      sign > 0 ? space.symbolOf(tap) : length - 1 - space.symbolOf(tap);

  Extent unit = tapStride, frame = position, count = length;
  double mostOverlap = 1;
  Variables moved = selection.digitsOf(filters.coordinates);
  for (int64_t digit : space.variablesOf(image)) {
    if (!space.isDigit(digit) || llvm::is_contained(moved, digit))
      continue;
    Extent step = space.slopeOf(image, digit), size = space.sizeOf(digit);
    for (Extent common : {tapStride, step}) {
      Extent stride = step.divideExactly(common).value_or(0);
      Extent dilation = tapStride.divideExactly(common).value_or(0);
      if (stride.getConstant() < 1 || dilation.getConstant() < 1)
        continue;
      Extent span = stride * (size - 1) + dilation * (length - 1) + 1;
      double overlap = estimateSize({size, length}) / estimateSize(span);
      if (overlap <= mostOverlap)
        continue;
      mostOverlap = overlap;
      unit = common;
      frame = stride * space.symbolOf(digit) + dilation * position;
      count = span;
    }
  }
  if (slope == 0 || !space.ranges.proveNonNegative(count))
    return false;
  selection.guard = {space.addVariable(count), frame};
  images.coordinates[0] +=
      unit * (space.symbolOf(selection.guard->variable) - frame);
  return true;
}

bool SelectedConvolution::addWindowAxis(int64_t tap) {
  IndexSpace &space = selection.space;
  Variables ofFilters = space.variablesOf(filters.coordinates);
  if (op.getStrides().size() == 3 || !llvm::is_contained(ofFilters, tap) ||
      !space.isDigit(ofFilters.back()) ||
      (!selection.guard && !guardWindow(tap)))
    return false;
  Extent frame = selection.guard->value;
  // A window that runs backwards is one with a reversed filter.
  if (space.ranges.proveLess(space.slopeOf(frame, tap), 0)) {
    Extent mirrored = space.sizeOf(tap) - 1 - space.symbolOf(tap);
    frame = space.substitute(frame, tap, mirrored);
    filters.coordinates[0] =
        space.substitute(filters.coordinates[0], tap, mirrored);
  }
  places = space.variablesOf(frame);
  llvm::erase(places, tap);
  if (places.size() > 1 || (!places.empty() && !space.isDigit(places[0])))
    return false;
  Extent dilation = space.slopeOf(frame, tap), pad = -space.originOf(frame);
  Extent stride = places.empty() ? 1 : space.slopeOf(frame, places[0]);
  if (stride.getConstant() < 1 || dilation.getConstant() < 1 ||
      !space.ranges.proveNonNegative(pad))
    return false;
  taps = {tap};
  frames = {selection.guard->variable};
  strides.push_back(stride.getOffset());
  dilations.push_back(dilation.getOffset());
  pads.push_back(pad);
  output.push_back(product(space.sizesOf(places)));
  return true;
}

/// A crop that stays within the padding becomes less padding.
bool SelectedConvolution::addSpatialAxis(int64_t axis) {
  const IndexSpace &space = selection.space;
  Extent place = selection.position[2 + axis];
  Variables digits = space.variablesOf(place);
  if (digits.size() > 1 || (!digits.empty() && !space.isDigit(digits[0])))
    return false;
  Extent step = digits.empty() ? 1 : space.slopeOf(place, digits[0]);
  int64_t stride = op.getStrides()[axis];
  Extent pad = op.getPads()[axis] - space.originOf(place) * stride;
  if (step.getConstant() < 1 ||
      (pad != op.getPads()[axis] && !space.ranges.proveNonNegative(pad)))
    return false;
  places.append(digits);
  strides.push_back(stride * step.getOffset());
  dilations.push_back(op.getDilations()[axis]);
  pads.push_back(pad);
  output.push_back(product(space.sizesOf(digits)));
  return true;
}

/// Each digit must have exactly one place in the new output.
bool SelectedConvolution::assignDigits() {
  const IndexSpace &space = selection.space;
  Variables ofFilters = selection.digitsOf(filters.coordinates);
  llvm::erase_if(ofFilters,
                 [&](int64_t k) { return llvm::is_contained(taps, k); });
  Factoring parts(selection.digitsOf(images.coordinates), ofFilters);
  order = concatenate({parts.rows, parts.shared, parts.columns, places});
  images.variables = concatenate({parts.rows, parts.shared, frames});
  filters.variables = concatenate({parts.shared, parts.columns, taps});
  groups = product(space.sizesOf(parts.shared));
  output.insert(output.begin(),
                {product(space.sizesOf(parts.rows)),
                 groups * product(space.sizesOf(parts.columns))});

  Variables sorted = order;
  llvm::sort(sorted);
  return sorted == getKeptDigits() && addsAxis() == bool(selection.guard) &&
         selection.isInside(images, shapeOf(op.getInput())) &&
         selection.isInside(filters, shapeOf(op.getFilter()));
}

std::optional<SelectedConvolution>
SelectedConvolution::plan(ConvolutionOp op, const Selection &selection,
                          const Variables &summed) {
  if (op.getGroups() != 1)
    return std::nullopt;
  auto finish = [&](SelectedConvolution &plan) {
    return llvm::all_of(axisRange(0, op.getStrides().size()),
                        [&](int64_t k) { return plan.addSpatialAxis(k); }) &&
           plan.assignDigits();
  };
  for (int64_t tap : summed)
    if (SelectedConvolution plan(op, selection);
        plan.addWindowAxis(tap) && finish(plan))
      return plan;
  if (SelectedConvolution plan(op, selection); finish(plan))
    return plan;
  return std::nullopt;
}

/// What `gather` makes, as [outer, new axis, channels, space...].
Shape SelectedConvolution::getStagedShape(const Selection::Side &side) const {
  bool isInput = &side == &images;
  Shape shape(shapeOf(isInput ? op.getInput() : op.getFilter()));
  shape[0] = isInput ? output[0] * groups : output[1];
  shape.insert(shape.begin() + 1,
               product(selection.space.sizesOf(isInput ? frames : taps)));
  return shape;
}

/// Of the new convolution's input or filter.
Shape SelectedConvolution::getShape(const Selection::Side &side) const {
  Shape shape = getStagedShape(side);
  std::swap(shape[1], shape[2]);
  if (!addsAxis())
    shape.erase(shape.begin() + 2);
  if (&side == &images) {
    shape[0] = output[0];
    shape[1] *= groups;
  }
  return shape;
}

bool SelectedConvolution::isCheaper() const {
  auto cost = [](ArrayRef<Extent> x, ArrayRef<Extent> w, ArrayRef<Extent> y) {
    return costOfProduct(x, w, y,
                         estimateSize(y) * estimateSize(w.drop_front()));
  };
  return isWorthIt(cost(getShape(images), getShape(filters), output),
                   cost(shapeOf(op.getInput()), shapeOf(op.getFilter()),
                        shapeOf(op.getOutput())));
}

static Value swapChannelsAndNewAxis(Value staged, Rewriter &rewriter) {
  Axes permutation = axisRange(0, rankOf(staged));
  std::swap(permutation[1], permutation[2]);
  return rewriter.transpose(staged, permutation);
}

Value SelectedConvolution::gather(Value tensor, const Selection::Side &side,
                                  Rewriter &rewriter) const {
  Value staged = rewriter.reshape(selection.gather(tensor, side, rewriter),
                                  getStagedShape(side));
  return rewriter.reshape(swapChannelsAndNewAxis(staged, rewriter),
                          getShape(side));
}

Value SelectedConvolution::convolve(Value lhs, Value rhs,
                                    ArrayRef<Extent> shape,
                                    Rewriter &rewriter) const {
  return ConvolutionOp::create(rewriter, op.getLoc(),
                               op.getType().withShape(shape), op.getKind(), lhs,
                               rhs, strides, dilations, pads, groups);
}

Value SelectedConvolution::computeForward(Rewriter &rewriter) const {
  Value x = gather(op.getInput(), images, rewriter);
  Value w = gather(op.getFilter(), filters, rewriter);
  return selection.reorder(convolve(x, w, output, rewriter), order,
                           getKeptDigits(), rewriter);
}

Value SelectedConvolution::computeGradient(Rewriter &rewriter) const {
  const IndexSpace &space = selection.space;
  Value y = selection.small;
  if (addsAxis())
    y = rewriter.pick(rewriter.reshape(y, space.sizesOf(space.getDigits())),
                      taps[0], 0);
  y = rewriter.reshape(selection.reorder(y, getKeptDigits(), order, rewriter),
                       output);

  bool ofInput = op.getKind() == ConvolutionKind::InputGradient;
  const Selection::Side &side = ofInput ? images : filters;
  Value part = ofInput ? convolve(y, gather(op.getFilter(), filters, rewriter),
                                  getShape(side), rewriter)
                       : convolve(gather(op.getInput(), images, rewriter), y,
                                  getShape(side), rewriter);
  Shape staged = getStagedShape(side);
  std::swap(staged[1], staged[2]);
  part = swapChannelsAndNewAxis(rewriter.reshape(part, staged), rewriter);
  return selection.scatter(part, side, op.getType(), rewriter);
}

static ConvolutionOp forwardOpOf(const std::optional<Selection> &selection) {
  auto op =
      selection ? selection->large.getDefiningOp<ConvolutionOp>() : nullptr;
  return op && op.getKind() == ConvolutionKind::Forward ? op : nullptr;
}

Value transforms::convolveAlongDiagonals(Operation *op, Rewriter &rewriter) {
  auto sum = dyn_cast<ReduceOp>(op);
  if (!sum || sum.getKind() != ReduceKind::Sum ||
      !rewriter.isOnlyUse(sum.getInput()))
    return nullptr;
  auto selection = Selection::readBy(sum.getInput(), rewriter);
  ConvolutionOp convolution = forwardOpOf(selection);
  if (!convolution)
    return nullptr;
  auto onlySummed = [&](Variables digits) {
    llvm::erase_if(digits, [&](int64_t digit) {
      return !llvm::is_contained(sum.getAxes(), selection->space.axisOf(digit));
    });
    return digits;
  };
  auto plan = SelectedConvolution::plan(
      convolution, *selection, onlySummed(selection->space.getDigits()));
  if (!plan || !plan->addsAxis())
    return nullptr;
  Variables kept = plan->getKeptDigits();
  return rewriter.sum(plan->computeForward(rewriter),
                      positionsIn(kept, onlySummed(kept)));
}

Value transforms::shrinkConvolutions(Operation *op, Rewriter &rewriter) {
  if (isa<GatherOp, SubtensorOp>(op)) {
    auto selection = Selection::readBy(op->getResult(0), rewriter);
    ConvolutionOp convolution = forwardOpOf(selection);
    auto plan = convolution
                    ? SelectedConvolution::plan(convolution, *selection, {})
                    : std::nullopt;
    return plan && plan->isCheaper() ? plan->computeForward(rewriter) : nullptr;
  }
  auto gradient = dyn_cast<ConvolutionOp>(op);
  if (!gradient || gradient.getKind() == ConvolutionKind::Forward)
    return nullptr;
  auto selection = Selection::writtenTo(gradient.getOutput(), rewriter);
  auto plan = selection ? SelectedConvolution::plan(gradient, *selection,
                                                    selection->repeated)
                        : std::nullopt;
  return plan && (plan->addsAxis() || plan->isCheaper())
             ? plan->computeGradient(rewriter)
             : nullptr;
}
