// Where the rows of a tensor come from.
#ifndef CROTON_ANALYSIS_ROWS_H
#define CROTON_ANALYSIS_ROWS_H

#include "Common/SizeRanges.h"
#include "Graph/Builder.h"

namespace croton::graph {

/// Some rows of `source`, in some order: a subtensor that has not been made.
struct Rows {
  mlir::Value source;
  Shape starts;
  Axes steps;
  Shape shape;

  /// All rows of a value, seen through the subtensors that made it.
  static Rows of(mlir::Value value, bool reversed = false);
  /// The one row that a value was picked from.
  static std::optional<Rows> ofPicked(mlir::Value value);

  Extent size() const { return shape[0]; }
  bool descends() const { return steps[0] < 0; }
  /// Whether no axis but the first is sliced.
  bool hasWholeRows() const;

  Rows take(Extent first, Extent count, int64_t step = 1) const;
  Rows reverse() const { return take(size() - 1, size(), -1); }

  bool equals(const Rows &other, const SizeRanges &ranges) const;
  /// Whether this is one row, and provably equal to `value`.
  bool holds(mlir::Value value, const SizeRanges &ranges) const;

  /// The same rows as runs of other tensors, looking through concats and
  /// updates where `ranges` say which run each row is in.
  llvm::SmallVector<Rows, 1> split(const SizeRanges &ranges) const;

  mlir::Value build(Builder &builder) const;
  /// The first row, without its axis.
  mlir::Value buildRow(Builder &builder) const;
};

/// A use of some rows by an op that is no subtensor.
struct RowRead {
  mlir::OpOperand *use;
  Rows rows;
};
llvm::SmallVector<RowRead, 1> findReads(mlir::Value tensor);

/// A stack joined to other rows, such as those that its carry began with.
struct History {
  ConcatOp concat;
  /// The position of the stack's first row.
  Extent offset;
  /// Those of the stack.
  Extent length;
  bool reversed;

  /// `count` rows in the order of the steps, from that of step `first`, which
  /// may be negative.
  Rows ofSteps(Extent first, Extent count) const;
};
llvm::SmallVector<History> findHistories(ScanOp scan, unsigned stack);

} // namespace croton::graph

#endif
