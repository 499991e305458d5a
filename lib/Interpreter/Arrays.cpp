#include "Interpreter/Arrays.h"

#include "Interpreter/Scalar.h"
#include "common/Error.h"

#include "llvm/Support/Format.h"

#include <cmath>

using namespace croton;
using namespace croton::interpreter;
using namespace mlir;

static std::string formatList(ArrayRef<int64_t> numbers) {
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::interleaveComma(numbers, os);
  return "[" + text + "]";
}

std::string interpreter::formatType(rt::ElementType type,
                                    ArrayRef<int64_t> shape) {
  return rt::infoOf(type).graphName + formatList(shape);
}

std::string interpreter::formatElement(const rt::Array &array, int64_t offset) {
  Scalar element = load(array, offset);
  std::string text;
  llvm::raw_string_ostream os(text);
  if (auto *real = std::get_if<double>(&element))
    os << llvm::format("%g", std::isnan(*real) ? std::abs(*real) : *real);
  else
    std::visit([&](auto integer) { os << integer; }, element);
  return text;
}

static std::string formatRows(const rt::Array &array, size_t axis,
                              int64_t &offset) {
  if (axis == array.shape.size())
    return formatElement(array, offset++);
  std::string text = "[";
  for (int64_t row = 0; row < array.shape[axis]; ++row)
    text += (row ? ", " : "") + formatRows(array, axis + 1, offset);
  return text + "]";
}

std::string interpreter::format(const rt::Array &array) {
  int64_t offset = 0;
  return formatType(array.type, array.shape) + " = " +
         formatRows(array, 0, offset);
}

void interpreter::forEachPosition(
    ArrayRef<int64_t> shape,
    function_ref<void(ArrayRef<int64_t>, int64_t)> visit) {
  if (llvm::is_contained(shape, 0))
    return;
  Position position(shape.size(), 0);
  for (int64_t number = 0;; ++number) {
    visit(position, number);
    size_t axis = shape.size();
    while (axis > 0 && ++position[axis - 1] == shape[axis - 1])
      position[--axis] = 0;
    if (axis == 0)
      return;
  }
}

bool interpreter::contains(ArrayRef<int64_t> shape,
                           ArrayRef<int64_t> position) {
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (position[axis] < 0 || position[axis] >= shape[axis])
      return false;
  return true;
}

int64_t interpreter::offsetOf(const rt::Array &array,
                              ArrayRef<int64_t> position) {
  if (!contains(array.shape, position))
    throw rt::Error("position " + formatList(position) + " is outside " +
                    formatType(array.type, array.shape));
  int64_t offset = 0;
  for (size_t axis = 0; axis < position.size(); ++axis)
    offset = offset * array.shape[axis] + position[axis];
  return offset;
}
