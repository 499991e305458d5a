// Seeded inputs for a model.
#ifndef CROTON_INTERPRETER_RANDOMINPUTS_H
#define CROTON_INTERPRETER_RANDOMINPUTS_H

#include "common/Array.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringMap.h"

namespace croton::interpreter {

using Sizes = llvm::StringMap<int64_t>;

/// Elements are uniform between the ends, and the same on every machine.
struct Draw {
  uint64_t seed = 0;
  double lowestFloat = -1, highestFloat = 1;
  int64_t lowestInteger = 0, highestInteger = 1;
};

/// `sizes` has a value for each size that the arguments bind.
std::vector<rt::Array> randomArguments(mlir::func::FuncOp function,
                                       const Sizes &sizes, const Draw &draw);

/// Stands in for the side file.
rt::NamedArrays randomStoredArrays(mlir::func::FuncOp function,
                                   const Draw &draw);

} // namespace croton::interpreter

#endif
