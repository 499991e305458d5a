#include "Interpreter/RandomInputs.h"

#include "Graph/Model.h"
#include "Interpreter/Scalar.h"

#include "llvm/Support/xxhash.h"

#include <random>

using namespace croton;
using namespace croton::graph;
using namespace croton::interpreter;
using namespace mlir;

/// Depends on the name, not on the arrays drawn before it.
static rt::Array randomArray(Value value, StringRef name, const Sizes &sizes,
                             const Draw &draw) {
  std::vector<int64_t> shape;
  for (Extent extent : shapeOf(value)) {
    Extent size = extent.substitute(
        [&](StringRef symbol) { return Extent(sizes.lookup(symbol)); });
    shape.push_back(std::max<int64_t>(size.getOffset(), 0));
  }
  Type type = elementTypeOf(value);
  rt::Array array(*toElementType(type), shape);

  int64_t lowest = draw.lowestInteger, highest = draw.highestInteger;
  if (type.isInteger(1))
    lowest = 0, highest = 1;
  else if (type.isUnsignedInteger())
    lowest = std::max<int64_t>(lowest, 0);
  // The standard fixes the engine's output, but not that of its distributions.
  std::mt19937_64 bits(draw.seed + llvm::xxh3_64bits(name));
  for (int64_t i = 0, size = array.size(); i < size; ++i) {
    double unit = static_cast<double>(bits() >> 11) * 0x1p-53;
    if (type.isFloat())
      store(array, i,
            draw.lowestFloat + unit * (draw.highestFloat - draw.lowestFloat));
    else
      store(array, i,
            lowest + static_cast<int64_t>(unit * (highest - lowest + 1)));
  }
  return array;
}

std::vector<rt::Array> interpreter::randomArguments(func::FuncOp function,
                                                    const Sizes &sizes,
                                                    const Draw &draw) {
  std::vector<rt::Array> arrays;
  for (BlockArgument argument : function.getArguments())
    arrays.push_back(randomArray(
        argument, getArgumentName(function, argument.getArgNumber()), sizes,
        draw));
  for (BoundSize size : getBoundSizes(function))
    if (size.axis < 0)
      store(arrays[size.argument], 0, sizes.lookup(size.name));
  return arrays;
}

rt::NamedArrays interpreter::randomStoredArrays(func::FuncOp function,
                                                const Draw &draw) {
  rt::NamedArrays arrays;
  function.walk([&](StoredOp op) {
    arrays[op.getKey().str()] = randomArray(op, op.getKey(), {}, draw);
  });
  return arrays;
}
