// Single elements, and the scalar functions on them.
#ifndef CROTON_INTERPRETER_SCALAR_H
#define CROTON_INTERPRETER_SCALAR_H

#include "Common/ScalarFunction.h"
#include "common/Array.h"

#include <variant>

namespace croton::interpreter {

/// An element, widened to 64 bits. Booleans are unsigned.
using Scalar = std::variant<double, int64_t, uint64_t>;

Scalar load(const rt::Array &array, int64_t offset);
/// Converts as NumPy's `astype` does.
void store(rt::Array &array, int64_t offset, Scalar value);

double toDouble(Scalar value);
/// An unsigned value that does not fit saturates.
int64_t toInteger(Scalar value);

/// Storing the result as a `type` finishes the function: that rounds a float,
/// wraps an integer and carries out a cast.
Scalar apply(ScalarFunction function, llvm::ArrayRef<Scalar> operands,
             rt::ElementType type);

Scalar identityOf(ReduceKind kind, rt::ElementType type);
/// The function that a reduction folds with.
ScalarFunction combinerOf(ReduceKind kind);

} // namespace croton::interpreter

#endif
