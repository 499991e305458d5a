// The part of a product that is read, or of an operand that is not zero.
#ifndef CROTON_TRANSFORMS_SELECTION_H
#define CROTON_TRANSFORMS_SELECTION_H

#include "Transforms/IndexSpace.h"

namespace croton::transforms {

/// Says for each element of a small tensor where it is in a large one. Either
/// the small one is read from the large one, or the large one is the small one
/// added into zeros.
class Selection {
public:
  /// Through views, gathers and one padding, none of which has another use.
  static std::optional<Selection> readBy(mlir::Value small,
                                         const Rewriter &rewriter);
  /// Through views and one crop.
  static std::optional<Selection> writtenTo(mlir::Value large,
                                            const Rewriter &rewriter);

  /// The digits that coordinates depend on, through indices read from data too.
  Variables digitsOf(llvm::ArrayRef<Extent> coordinates) const;

  /// One side of a product: the positions along `axes` of a tensor that the
  /// values of `variables` stand for.
  struct Side {
    Axes axes;
    Coordinates coordinates;
    Variables variables;
  };
  bool isInside(const Side &side, llvm::ArrayRef<Extent> shape) const;
  /// An axis for each variable, then the tensor's other axes.
  mlir::Value gather(mlir::Value tensor, const Side &side,
                     Rewriter &rewriter) const;
  /// The transpose of `gather`. `part` has its elements, in any shape.
  mlir::Value scatter(mlir::Value part, const Side &side,
                      graph::TensorType type, Rewriter &rewriter) const;

  /// Gives the elements of `value`, which are counted by the digits `from`, an
  /// axis for each of those digits in the order `to`.
  mlir::Value reorder(mlir::Value value, const Variables &from,
                      const Variables &to, Rewriter &rewriter) const;

  mlir::Value small, large;
  /// Over the small tensor.
  IndexSpace space;
  /// In the large tensor.
  Coordinates position;

  /// A variable that stands for `value` where that is within its size. The
  /// other elements of the small tensor are padding.
  struct Guard {
    int64_t variable;
    Extent value;
  };
  std::optional<Guard> guard;
  /// The digits along which a written small tensor is the same.
  Variables repeated;

private:
  Selection(mlir::Value small, mlir::Value large, const SizeRanges &ranges)
      : small(small), large(large), space(graph::shapeOf(small), ranges) {}

  void restart();
  bool moveTo(std::optional<Coordinates> next);
  template <class Op>
  bool followIndices(Op op);
  bool enter(const Slice &slice, llvm::ArrayRef<Extent> shape);
  bool followRead(mlir::Operation *op);
  bool followWrite(mlir::Operation *op);
  void findRepeats();

  mlir::Value tabulate(Extent coordinate, const Variables &variables,
                       Rewriter &rewriter) const;
  llvm::SmallVector<mlir::Value> tabulate(const Coordinates &coordinates,
                                          const Variables &variables,
                                          Rewriter &rewriter) const;

  /// A variable that stands for an index read from data.
  struct Lookup {
    int64_t variable;
    mlir::Value indices;
    Coordinates position;
  };
  const Lookup *findLookup(int64_t variable) const;
  llvm::SmallVector<Lookup, 2> lookups;
};

/// What a product costs, in multiplications.
double costOfProduct(llvm::ArrayRef<Extent> lhs, llvm::ArrayRef<Extent> rhs,
                     llvm::ArrayRef<Extent> result, double multiplications);
inline bool isWorthIt(double newCost, double oldCost) {
  return newCost < 0.9 * oldCost;
}

} // namespace croton::transforms

#endif
