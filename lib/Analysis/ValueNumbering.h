// Finds values that are equal, given that some others are.
#ifndef CROTON_ANALYSIS_VALUENUMBERING_H
#define CROTON_ANALYSIS_VALUENUMBERING_H

#include "Graph/GraphOps.h"

namespace croton::graph {

class ValueNumbering {
public:
  void assumeEqual(mlir::Value value, mlir::Value earlier) {
    mlir::Value leader = leaderOf(earlier);
    leaders[value] = leader;
  }

  /// Matches each op of the block with those visited before it.
  void visit(mlir::Block &block);

  /// The first value found that equals this one.
  mlir::Value leaderOf(mlir::Value value) const {
    return leaders.lookup_or(value, value);
  }

private:
  llvm::SmallVector<const void *> numberOperands(mlir::Operation *op) const;

  llvm::DenseMap<mlir::Value, mlir::Value> leaders;
  llvm::DenseMap<llvm::hash_code, llvm::SmallVector<mlir::Operation *, 1>> ops;
};

} // namespace croton::graph

#endif
