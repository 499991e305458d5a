// Callers' tensors: their types, layouts and the memory that they cover.
#ifndef CROTON_RUNTIME_COMMON_TENSOR_H
#define CROTON_RUNTIME_COMMON_TENSOR_H

#include "common/Program.h"
#include "croton/croton.h"

#include <optional>
#include <string>

namespace croton::rt {

CrotonDataType toDataType(ElementType type);
std::optional<ElementType> fromDataType(CrotonDataType type);

/// A dense tensor in host memory.
CrotonTensor makeTensor(ElementType type, int rank, Index *axes, void *data);

/// Nothing where an axis is negative or the product overflows.
std::optional<Index> checkedByteSize(ElementType type, const Index *axes,
                                     int rank);
/// Throws where checkedByteSize() has no answer.
Index byteSizeOf(const TensorSpec &spec, const Index *axes);

inline char *dataOf(const CrotonTensor &tensor) {
  return static_cast<char *>(tensor.data) + tensor.byte_offset;
}
inline bool isOnGpu(const CrotonTensor &tensor) {
  return tensor.device.device_type == CROTON_CUDA;
}

/// Whether it is dense, row-major and aligned to its element type.
bool isClean(const CrotonTensor &tensor);

/// Copy a host tensor of any layout to and from dense memory.
void pack(const CrotonTensor &from, void *to);
void unpack(const void *from, const CrotonTensor &to);

/// Such as "f32[2, 3]".
std::string formatType(const CrotonTensor &tensor);

struct MemoryRange {
  MemoryRange() = default;
  MemoryRange(const void *start, Index bytes)
      : begin(reinterpret_cast<uintptr_t>(start)), end(begin + bytes) {}

  bool overlaps(MemoryRange other) const {
    return larger(begin, other.begin) < (end < other.end ? end : other.end);
  }

  uintptr_t begin = 0, end = 0;
};

} // namespace croton::rt

#endif
