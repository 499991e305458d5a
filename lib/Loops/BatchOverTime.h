// What each op becomes when it runs once for all the steps of a scan.
#ifndef CROTON_LOOPS_BATCHOVERTIME_H
#define CROTON_LOOPS_BATCHOVERTIME_H

#include "Graph/Builder.h"

namespace croton::graph {

/// Whether the op has a rule, given which of its inputs differ between steps.
bool canBatchOverTime(mlir::Operation *op,
                      llvm::function_ref<bool(mlir::Value)> varies);

/// The op's results with a first axis of `steps`. `lookup` gives each input
/// with such an axis, or without it where it is the same in every step. Where
/// all inputs are the same in every step, the results have no such axis either.
llvm::SmallVector<mlir::Value, 1>
batchOverTime(Builder &builder, mlir::Operation *op, Extent steps,
              llvm::function_ref<mlir::Value(mlir::Value)> lookup);

/// `row` in each of `steps` rows.
mlir::Value repeatRow(Builder &builder, mlir::Value row, Extent steps);
/// Joins the axis to the one after it.
mlir::Value mergeAxes(Builder &builder, mlir::Value value, int64_t axis);
/// Exchanges the last two axes.
mlir::Value transposeMatrix(Builder &builder, mlir::Value value);
/// Makes axis `from` axis `to`, and keeps the order of the others.
mlir::Value moveAxis(Builder &builder, mlir::Value value, int64_t from,
                     int64_t to);

/// A copy of an op with one result, with other operands and another shape.
mlir::Value remake(Builder &builder, mlir::Operation *op,
                   mlir::ValueRange operands, llvm::ArrayRef<Extent> shape);

} // namespace croton::graph

#endif
