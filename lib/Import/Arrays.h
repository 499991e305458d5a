// Broadcasting, reshaping, joining, reducing and multiplying, by NumPy's rules.
#ifndef CROTON_IMPORT_ARRAYS_H
#define CROTON_IMPORT_ARRAYS_H

#include "Import/ArrayBuilder.h"

namespace croton::importer {

/// In `shuffle`, a new axis of size 1.
constexpr int64_t newAxis = -1;

/// Only an axis whose size is the constant 1 stretches.
Shape broadcastShapes(ArrayBuilder &builder, mlir::ValueRange values);
mlir::Value broadcastTo(ArrayBuilder &builder, mlir::Value value,
                        llvm::ArrayRef<Extent> shape);
/// Makes the values agree on the size of `axis`, without stretching any.
void alignAxis(ArrayBuilder &builder, llvm::MutableArrayRef<mlir::Value> values,
               int64_t axis);

mlir::Value elementwise(ArrayBuilder &builder, ScalarFunction function,
                        mlir::ValueRange inputs);
/// Without `allowEmpty`, a reduction over no elements is an error.
mlir::Value reduce(ArrayBuilder &builder, ReduceKind kind, mlir::Value input,
                   llvm::ArrayRef<int64_t> axes, bool keepAxes,
                   bool allowEmpty);

/// Transposes, adds axes, and drops the axes of size 1 that `order` leaves out.
mlir::Value shuffle(ArrayBuilder &builder, mlir::Value input,
                    llvm::ArrayRef<int64_t> order);
/// One size may be the constant -1.
mlir::Value reshape(ArrayBuilder &builder, mlir::Value input, Shape shape);
mlir::Value concatenate(ArrayBuilder &builder, Values inputs, int64_t axis);
/// Both have two axes or more, and the leading ones broadcast.
mlir::Value matmul(ArrayBuilder &builder, mlir::Value lhs, mlir::Value rhs);

/// Gives `input`, or fails with `message` unless all of `condition` is true.
mlir::Value check(ArrayBuilder &builder, mlir::Value input,
                  mlir::Value condition, llvm::StringRef message);

/// Refuses values that differ in element type.
void requireOneType(ArrayBuilder &builder, mlir::ValueRange values);
void requireValidShape(ArrayBuilder &builder, llvm::ArrayRef<Extent> shape);

} // namespace croton::importer

#endif
