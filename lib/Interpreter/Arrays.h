// Arrays as text, and the positions in them.
#ifndef CROTON_INTERPRETER_ARRAYS_H
#define CROTON_INTERPRETER_ARRAYS_H

#include "Common/Elements.h"

namespace croton::interpreter {

/// Such as `f32[2, 3]`.
std::string formatType(rt::ElementType type, llvm::ArrayRef<int64_t> shape);
/// Floats have six significant digits.
std::string formatElement(const rt::Array &array, int64_t offset);
/// Such as `f32[2, 1] = [[1], [2.5]]`.
std::string format(const rt::Array &array);

using Position = llvm::SmallVector<int64_t, 6>;

/// In row-major order, with the number of each position in that order.
void forEachPosition(
    llvm::ArrayRef<int64_t> shape,
    llvm::function_ref<void(llvm::ArrayRef<int64_t>, int64_t)> visit);

bool contains(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> position);

/// Throws an rt::Error for a position outside the array.
int64_t offsetOf(const rt::Array &array, llvm::ArrayRef<int64_t> position);

} // namespace croton::interpreter

#endif
