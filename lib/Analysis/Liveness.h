// Which ops and values a function's results depend on.
#ifndef CROTON_ANALYSIS_LIVENESS_H
#define CROTON_ANALYSIS_LIVENESS_H

#include "Graph/GraphOps.h"

namespace croton::graph {

/// Follows each carry, sequence and stack of a scan separately, so carries that
/// only feed each other are dead.
class Liveness {
public:
  explicit Liveness(mlir::Operation *function);

  /// A carry's last value is live exactly when its block argument is.
  bool isLive(mlir::Value value) const { return values.contains(value); }
  bool isLive(mlir::Operation *op) const { return ops.contains(op); }

private:
  void mark(mlir::Value value);
  void mark(mlir::Operation *op);
  void markSources(mlir::Value value);

  llvm::DenseSet<mlir::Value> values;
  llvm::DenseSet<mlir::Operation *> ops;
  llvm::SmallVector<mlir::Value> pending;
};

} // namespace croton::graph

#endif
