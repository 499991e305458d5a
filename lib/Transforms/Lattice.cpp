#include "Transforms/IndexSpace.h"

using namespace croton;
using namespace croton::graph;
using namespace croton::transforms;
using namespace mlir;

bool Lattice::addAxis(IndexSpace &space, Extent coordinate, Extent size) {
  Variables digits = space.variablesOf(coordinate);
  auto slope = [&](int64_t digit) { return space.slopeOf(coordinate, digit); };
  if (digits.empty() || (digits.size() == 1 && slope(digits[0]).isConstant())) {
    if (!digits.empty()) {
      if (!space.isDigit(digits[0]) || llvm::is_contained(used, digits[0]))
        return false;
      used.push_back(digits[0]);
      usedAxes.push_back(splitShape.size());
    }
    splitShape.push_back(size);
    slice.starts.push_back(space.originOf(coordinate));
    slice.steps.push_back(digits.empty() ? 1 : slope(digits[0]).getOffset());
    slice.sizes.push_back(digits.empty() ? 1 : space.sizeOf(digits[0]));
    return true;
  }

  // Splits the axis at the longest stride.
  Extent stride = 1;
  for (int64_t digit : digits)
    for (Extent length : {slope(digit), -slope(digit)})
      if (estimate(length) > estimate(stride) &&
          space.ranges.proveNonNegative(length))
        stride = length;
  std::optional<Extent> count = size.divideExactly(stride);
  auto parts = count && *count != 1 && stride != 1
                   ? space.divide(coordinate, stride)
                   : std::nullopt;
  return parts && addAxis(space, parts->first, *count) &&
         addAxis(space, parts->second, stride);
}

std::optional<Lattice> Lattice::of(IndexSpace &space,
                                   const Coordinates &position,
                                   ArrayRef<Extent> shape) {
  Lattice lattice;
  lattice.resultShape = Shape(space.getShape());
  lattice.digitSizes = space.sizesOf(space.getDigits());
  for (auto [coordinate, size] : llvm::zip(position, shape))
    if (!lattice.addAxis(space, coordinate, size))
      return std::nullopt;
  return lattice;
}

/// Puts the digits in order, and leaves the axes of one position in place.
Axes Lattice::getPermutation() const {
  Variables ordered = used;
  llvm::sort(ordered);
  Axes permutation = axisRange(0, splitShape.size());
  for (auto [axis, k] : llvm::zip(usedAxes, positionsIn(used, ordered)))
    permutation[axis] = usedAxes[k];
  return permutation;
}

Value Lattice::read(Value tensor, Rewriter &rewriter) const {
  Value part = rewriter.transpose(
      slice.read(rewriter.reshape(tensor, splitShape), rewriter),
      getPermutation());
  if (repeats()) {
    Variables ordered = used;
    llvm::sort(ordered);
    part = rewriter.broadcast(
        rewriter.reshape(part, pickAxes(digitSizes, ordered)), digitSizes,
        ordered);
  }
  return rewriter.reshape(part, resultShape);
}

Value Lattice::write(UpdateMode mode, Value base, Value value,
                     Rewriter &rewriter) const {
  if (repeats())
    value = rewriter.sum(rewriter.reshape(value, digitSizes),
                         otherAxes(digitSizes.size(), used));
  Axes permutation = getPermutation();
  value = rewriter.transpose(
      rewriter.reshape(value, pickAxes(slice.sizes, permutation)),
      invert(permutation));
  return rewriter.reshape(
      slice.write(mode, rewriter.reshape(base, splitShape), value, rewriter),
      shapeOf(base));
}
