// Extents in the IR: their attributes and their syntax.
#ifndef CROTON_COMMON_EXTENTDIALECT_H
#define CROTON_COMMON_EXTENTDIALECT_H

#include "Common/Extent.h"

#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"

#include "Common/ExtentDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "Common/ExtentAttrs.h.inc"

namespace croton {

mlir::ParseResult parseExtent(mlir::AsmParser &parser, Extent &extent);
/// A list in square brackets.
mlir::ParseResult parseExtents(mlir::AsmParser &parser, Shape &extents);
std::string toString(llvm::ArrayRef<Extent> extents);

// The custom<Extent> and custom<Extents> directives.
mlir::ParseResult parseExtent(mlir::AsmParser &parser, ExtentAttr &attr);
mlir::ParseResult parseExtents(mlir::AsmParser &parser, ExtentsAttr &attr);
void printExtent(mlir::AsmPrinter &printer, mlir::Operation *, ExtentAttr attr);
void printExtents(mlir::AsmPrinter &printer, mlir::Operation *,
                  ExtentsAttr attr);

} // namespace croton

#endif
