// What the loop passes know of time and memory.
#ifndef CROTON_ANALYSIS_COST_H
#define CROTON_ANALYSIS_COST_H

#include "Graph/GraphOps.h"

namespace croton::graph {

int64_t estimateElements(mlir::Value value);
int64_t estimateBytes(mlir::Value value);

inline bool isProduct(mlir::Operation *op) {
  return llvm::isa_and_present<GemmOp, ConvolutionOp>(op);
}

/// Whether the op would be a launch or a phase of its own in each step, rather
/// than a part of the elementwise kernel beside it.
bool needsOwnKernel(mlir::Operation *op);

/// Whether the op costs less over all steps at once than in each of them, even
/// though its result then passes through memory.
bool gainsFromBatching(mlir::Operation *op);

/// The operand that a product in the scan's body reads again in every step,
/// where it is large enough to matter in a cache. Otherwise null.
mlir::Value getWeights(ScanOp scan, mlir::Operation *op);

/// Bounds the memory that one pass adds by keeping values for every step.
class MemoryBudget {
public:
  /// One tensor may take `limit` bytes, or four times a history of the state
  /// where the scan already streams that much. All together may take four times
  /// as much again. A limit of 0 allows nothing.
  MemoryBudget(ScanOp scan, int64_t limit);

  /// Whether all steps of this value, or of each in the op, fit in a tensor.
  bool fits(mlir::Value row) const;
  bool fits(mlir::Operation *op) const;
  /// Takes room for all steps of these values, or for none of them.
  bool reserve(mlir::ValueRange rows);

private:
  /// Both count the bytes of one step.
  int64_t largestRow, left;
};

} // namespace croton::graph

#endif
