// Positions in a tensor as sums of digits, which makes a reshape, a diagonal
// and a table such as 0, 0, 1, 1, 2, 2 all affine.
#ifndef CROTON_TRANSFORMS_INDEXSPACE_H
#define CROTON_TRANSFORMS_INDEXSPACE_H

#include "Transforms/Axes.h"

namespace croton::transforms {

/// For each axis, an extent that is affine in the variables of an IndexSpace.
using Coordinates = Shape;
/// Variables of an IndexSpace, by number.
using Variables = Axes;

/// A variable runs from 0 up to its size. The first ones are the digits: in
/// order, they count the positions of one shape in row-major order.
class IndexSpace {
public:
  IndexSpace(llvm::ArrayRef<Extent> shape, const SizeRanges &ranges);

  /// An axis starts as one digit. A query may split a digit in two and fail, so
  /// queries go in an `attempt`, which runs again after each split.
  bool solve(llvm::function_ref<bool()> attempt);

  llvm::ArrayRef<Extent> getShape() const { return shape; }
  /// The position that the digits stand for.
  Coordinates getPosition() const;
  Variables getDigits() const { return graph::axisRange(0, digits.size()); }
  bool isDigit(int64_t variable) const {
    return variable < int64_t(digits.size());
  }
  int64_t axisOf(int64_t digit) const { return digits[digit].axis; }

  int64_t addVariable(Extent size);
  static Extent symbolOf(int64_t variable);
  Extent sizeOf(int64_t variable) const { return sizes[variable]; }
  Shape sizesOf(llvm::ArrayRef<int64_t> variables) const {
    return graph::pickAxes(sizes, variables);
  }

  /// In order, each once.
  static Variables variablesOf(llvm::ArrayRef<Extent> coordinates);
  static Extent slopeOf(Extent coordinate, int64_t variable);
  static Extent substitute(Extent coordinate, int64_t variable, Extent value);
  /// The value where every variable is 0.
  static Extent originOf(Extent coordinate);
  /// Whether a coordinate is always in [0, size).
  bool isBelow(Extent coordinate, Extent size) const;
  /// The quotient and the remainder, where both are affine.
  std::optional<std::pair<Extent, Extent>> divide(Extent coordinate,
                                                  Extent divisor);

  std::optional<Coordinates> reshape(const Coordinates &position,
                                     llvm::ArrayRef<Extent> from,
                                     llvm::ArrayRef<Extent> to);
  /// Where a view reads its input for a position of its result.
  std::optional<Coordinates> throughView(mlir::Operation *view,
                                         const Coordinates &position);
  /// An element of an integer tensor, where it is affine.
  std::optional<Extent> valueAt(mlir::Value tensor, const Coordinates &position,
                                int depth = 14);

  const SizeRanges &ranges;

private:
  std::optional<Interval> rangeOf(Extent coordinate) const;
  void split(int64_t digit, Extent lowSize);
  std::optional<Extent> fitConstant(graph::ConstantOp op,
                                    const Coordinates &position);
  std::optional<Extent> valueOfMap(graph::MapOp op, const Coordinates &position,
                                   int depth);

  struct Digit {
    int64_t axis;
    Extent size;
  };
  Shape shape, sizes;
  llvm::SmallVector<Digit> digits;
  /// The digit to split after this attempt, and the size of its lower part.
  std::optional<std::pair<int64_t, Extent>> wantedSplit;
};

/// Whether the affine indices alone tell all positions apart.
bool hasDistinctTargets(graph::ScatterOp op, const SizeRanges &ranges);

/// Affine positions that views can reach: no digit moves along two axes, and
/// the digits of one axis do not overlap.
class Lattice {
public:
  static std::optional<Lattice> of(IndexSpace &space,
                                   const Coordinates &position,
                                   llvm::ArrayRef<Extent> shape);

  /// Whether some positions are met more than once.
  bool repeats() const { return used.size() < digitSizes.size(); }

  /// The elements at the positions, in the shape of the space.
  mlir::Value read(mlir::Value tensor, Rewriter &rewriter) const;
  /// Repeats are added up.
  mlir::Value write(UpdateMode mode, mlir::Value base, mlir::Value value,
                    Rewriter &rewriter) const;

private:
  bool addAxis(IndexSpace &space, Extent coordinate, Extent size);
  Axes getPermutation() const;

  Shape resultShape, digitSizes;
  /// The tensor is reshaped so that at most one digit moves along each axis.
  Shape splitShape;
  Slice slice;
  /// The digits that move, and the axis of `splitShape` for each.
  Variables used;
  Axes usedAxes;
};

} // namespace croton::transforms

#endif
