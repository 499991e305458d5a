// Changes an array's element type, where that changes no value's kind.
#ifndef CROTON_RUNTIME_DRIVER_CONVERSION_H
#define CROTON_RUNTIME_DRIVER_CONVERSION_H

#include "common/Array.h"
#include "croton/croton.h"

namespace croton::rt {

/// Floats may be rounded, but not to infinity; integers and bools must be
/// exact. `role` is "input" or "state", for the error.
Array convert(Array array, const CrotonTensorInfo &info, const char *role);

/// A view, which lasts as long as the array does.
CrotonTensor toTensor(const Array &array);
/// A copy of a host tensor.
Array toArray(const CrotonTensor &tensor);

/// One element, as a person would write it.
std::string formatElement(const Array &array, int64_t position);

} // namespace croton::rt

#endif
