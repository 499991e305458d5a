// Chooses the values that stay on the host.
#ifndef CROTON_PLACEMENT_HOSTVALUES_H
#define CROTON_PLACEMENT_HOSTVALUES_H

#include "Graph/GraphOps.h"

namespace croton::graph {

/// Ops that act on data and are marked to stay on the host.
bool isPinned(mlir::Operation *op);

/// In a function without transfers: the results of pinned ops, and the carries
/// and results of cheap ops in loops that are better kept beside them.
llvm::DenseSet<mlir::Value> chooseHostValues(mlir::Operation *function);

} // namespace croton::graph

#endif
