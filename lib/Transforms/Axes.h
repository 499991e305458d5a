// Lists of axes, and regular parts of tensors.
#ifndef CROTON_TRANSFORMS_AXES_H
#define CROTON_TRANSFORMS_AXES_H

#include "Transforms/Interval.h"
#include "Transforms/Rewriter.h"

namespace croton::transforms {

using graph::Axes;

Axes elementsAt(llvm::ArrayRef<int64_t> list,
                llvm::ArrayRef<int64_t> positions);
/// The inverse of elementsAt.
Axes positionsIn(llvm::ArrayRef<int64_t> list,
                 llvm::ArrayRef<int64_t> elements);

/// The lists one after another.
Axes concatenate(llvm::ArrayRef<Axes> lists);

/// Axes or digits, by which sides of a product they move.
struct Factoring {
  Factoring(const Axes &left, const Axes &right);

  Axes shared, rows, columns;
};

/// Neighbouring axes of two shapes that have as many elements as each other.
struct AxisGroup {
  Axes from, to;
};
/// The finest such groups for a reshape, without the axes of size 1.
std::optional<llvm::SmallVector<AxisGroup>>
groupAxes(llvm::ArrayRef<Extent> from, llvm::ArrayRef<Extent> to);

/// The positions that a subtensor reads or an update writes.
struct Slice {
  static Slice of(graph::SubtensorOp op);
  static Slice of(graph::UpdateOp op);
  static Slice whole(llvm::ArrayRef<Extent> shape);
  /// The part of `shape` that takes `size` positions of one axis.
  static Slice slab(llvm::ArrayRef<Extent> shape, int64_t axis, Extent start,
                    Extent size);

  /// The given axes only, in that order.
  Slice along(llvm::ArrayRef<int64_t> axes) const;
  void assign(llvm::ArrayRef<int64_t> axes, const Slice &part);
  /// The axes along which it is not all of `shape` in order.
  Axes partialAxes(llvm::ArrayRef<Extent> shape) const;
  Interval span(int64_t axis) const;
  /// Where a position of the slice is in the whole tensor.
  Shape positionOf(llvm::ArrayRef<Extent> position) const;

  /// The slice `inner` of this slice, as one of the whole tensor.
  Slice compose(const Slice &inner) const;
  /// The inverse of compose, where `part` provably lies within this.
  std::optional<Slice> locate(const Slice &part,
                              const SizeRanges &ranges) const;
  bool isDisjointFrom(const Slice &other, const SizeRanges &ranges) const;

  mlir::Value read(mlir::Value tensor, Rewriter &rewriter) const {
    return rewriter.subtensor(tensor, starts, steps, sizes);
  }
  mlir::Value write(UpdateMode mode, mlir::Value base, mlir::Value value,
                    Rewriter &rewriter) const {
    return rewriter.update(mode, base, value, starts, steps);
  }

  bool operator==(const Slice &other) const {
    return starts == other.starts && steps == other.steps &&
           sizes == other.sizes;
  }

  Shape starts;
  /// 1 along an axis with one position.
  Axes steps;
  Shape sizes;
};

} // namespace croton::transforms

#endif
