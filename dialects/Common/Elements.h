// Constants as attributes and as arrays.
#ifndef CROTON_COMMON_ELEMENTS_H
#define CROTON_COMMON_ELEMENTS_H

#include "common/Array.h"

#include "mlir/IR/BuiltinAttributes.h"

namespace croton {

rt::Array toArray(mlir::DenseElementsAttr elements);
mlir::DenseElementsAttr toAttribute(mlir::MLIRContext *context,
                                    const rt::Array &array);

} // namespace croton

#endif
