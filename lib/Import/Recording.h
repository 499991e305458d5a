// Imports what the Python exporter recorded.
#ifndef CROTON_IMPORT_RECORDING_H
#define CROTON_IMPORT_RECORDING_H

#include "common/Array.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace croton {

/// Gives the verified model, and leaves in `arrays` only what its side file
/// needs. An error lists every op that could not be imported.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
importRecording(llvm::StringRef json, rt::NamedArrays &arrays,
                mlir::MLIRContext &context);

} // namespace croton

#endif
