// A dense, row-major array in host memory that owns its elements.
#ifndef CROTON_RUNTIME_COMMON_ARRAY_H
#define CROTON_RUNTIME_COMMON_ARRAY_H

#include "common/ElementType.h"

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace croton::rt {

struct Array {
  Array() = default;
  /// An array of zeros.
  Array(ElementType type, std::vector<int64_t> shape)
      : type(type), shape(std::move(shape)),
        bytes(static_cast<size_t>(size() * infoOf(type).bytes)) {}

  int64_t size() const {
    int64_t product = 1;
    for (int64_t extent : shape)
      product *= extent;
    return product;
  }

  template <class T>
  T *data() {
    return reinterpret_cast<T *>(bytes.data());
  }
  template <class T>
  const T *data() const {
    return reinterpret_cast<const T *>(bytes.data());
  }

  ElementType type = ElementType::F32;
  std::vector<int64_t> shape;
  std::vector<std::byte> bytes;
};

using NamedArrays = std::map<std::string, Array>;

} // namespace croton::rt

#endif
