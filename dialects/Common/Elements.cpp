#include "Common/Elements.h"

#include "Common/ScalarFunction.h"

#include <cstring>

using namespace croton;
using namespace mlir;

rt::Array croton::toArray(DenseElementsAttr elements) {
  rt::Array array(*toElementType(elements.getElementType()),
                  elements.getType().getShape().vec());
  if (array.type == rt::ElementType::Bool) {
    llvm::copy(elements.getValues<bool>(), array.data<bool>());
    return array;
  }
  // A splat holds one element, and any other attribute all of them.
  ArrayRef<char> raw = elements.getRawData();
  for (size_t at = 0; at < array.bytes.size(); at += raw.size())
    std::memcpy(&array.bytes[at], raw.data(), raw.size());
  return array;
}

DenseElementsAttr croton::toAttribute(MLIRContext *context,
                                      const rt::Array &array) {
  auto type =
      RankedTensorType::get(array.shape, fromElementType(context, array.type));
  if (array.type == rt::ElementType::Bool)
    return DenseElementsAttr::get(
        type, ArrayRef(array.data<bool>(), array.bytes.size()));
  return DenseElementsAttr::getFromRawBuffer(
      type, ArrayRef(array.data<char>(), array.bytes.size()));
}
