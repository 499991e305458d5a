// What rules build with, and what they may ask about the graph.
#ifndef CROTON_TRANSFORMS_REWRITER_H
#define CROTON_TRANSFORMS_REWRITER_H

#include "Common/SizeRanges.h"
#include "Graph/Builder.h"

namespace croton::transforms {

using Fn = ScalarFunction;

/// Builds just before the op being rewritten, and in that op's memory.
class Rewriter : public graph::Builder {
public:
  Rewriter(mlir::Operation *op, const SizeRanges &ranges, bool usesAreKnown);

  /// Whether the op that made `value` dies with its one user, and runs as often
  /// as the op being rewritten. Never true while duplicates may hide uses.
  bool isOnlyUse(mlir::Value value) const;

  mlir::Value size(Extent value);
  mlir::Value iota(Extent size);
  /// A tensor of `type` that is full of `value`.
  mlir::Value fill(graph::TensorType type, Extent value);
  mlir::Value like(mlir::Value model, double number) {
    return splat(graph::typeOf(model), number);
  }

  mlir::Value neg(mlir::Value x) { return map(Fn::Neg, x); }
  mlir::Value add(mlir::Value x, mlir::Value y) { return map(Fn::Add, {x, y}); }
  mlir::Value sub(mlir::Value x, mlir::Value y) { return map(Fn::Sub, {x, y}); }
  mlir::Value mul(mlir::Value x, mlir::Value y) { return map(Fn::Mul, {x, y}); }
  mlir::Value div(mlir::Value x, mlir::Value y) { return map(Fn::Div, {x, y}); }
  mlir::Value sum(mlir::Value x, llvm::ArrayRef<int64_t> axes) {
    return reduce(ReduceKind::Sum, x, axes);
  }
  /// The function of `model` on operands of another shape.
  mlir::Value remap(graph::MapOp model, mlir::ValueRange inputs);
  /// The view or gather `model` of another input with the same shape.
  mlir::Value redo(mlir::Operation *model, mlir::Value input);

  /// What holds where the op runs.
  const SizeRanges &ranges;

private:
  mlir::Value place(mlir::Value source) const;

  bool usesAreKnown, onHost;
};

/// Ops that each move or pick the elements of their first operand.
class Chain {
public:
  /// The longest run of such ops, up to a small limit, that ends in `value`.
  Chain(mlir::Value value, llvm::function_ref<bool(mlir::Operation *)> admit);
  /// The transposes and reshapes that end in `value` and have no other use.
  static Chain ofRenumberings(mlir::Value value, const Rewriter &rewriter);

  mlir::Value getSource() const { return source; }
  /// From the last op back to the one that reads the source.
  llvm::ArrayRef<mlir::Operation *> getOps() const { return ops; }

  /// The same ops on another source.
  mlir::Value redo(mlir::Value input, Rewriter &rewriter) const;
  /// The inverse of `redo`, for renumberings.
  mlir::Value undo(mlir::Value result, Rewriter &rewriter) const;

private:
  mlir::Value source;
  llvm::SmallVector<mlir::Operation *, 4> ops;
};

/// A reshape, or a broadcast that adds only axes of size 1.
bool keepsOrder(mlir::Operation *op);

inline bool isZero(mlir::Value value) { return graph::isSplatOf(value, 0); }
inline bool isOne(mlir::Value value) { return graph::isSplatOf(value, 1); }
inline bool isFloat(mlir::Value value) {
  return graph::elementTypeOf(value).isFloat();
}
/// The value of a float splat.
std::optional<double> numberOf(mlir::Value value);
/// The value of an integer splat or of a view of a size.
std::optional<Extent> extentOf(mlir::Value value);
/// x, where `value` is function(x). Otherwise null.
mlir::Value operandOf(mlir::Value value, Fn function);

/// The number of elements that cost models assume.
double estimateSize(llvm::ArrayRef<Extent> shape);

} // namespace croton::transforms

#endif
