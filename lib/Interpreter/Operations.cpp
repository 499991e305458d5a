// Sources, elementwise work, reductions, views, indexing and checks.
#include "Interpreter/Operations.h"

#include "Graph/Builder.h"
#include "Interpreter/Scalar.h"
#include "common/Error.h"

#include <cmath>

using namespace croton;
using namespace croton::graph;
using namespace croton::interpreter;
using namespace mlir;

void interpreter::compute(ConstantOp op, Operands, rt::Array &result) {
  result = toArray(op.getElements());
}

void interpreter::compute(SizeOp op, Operands in, rt::Array &result) {
  store(result, 0, in.valueOf(op.getValue()));
}

void interpreter::compute(IotaOp, Operands, rt::Array &result) {
  for (int64_t i = 0; i < result.shape[0]; ++i)
    store(result, i, i);
}

void interpreter::compute(MapOp op, Operands in, rt::Array &result) {
  ScalarFunction function = op.getFunction();
  SmallVector<Scalar, 3> elements(in.arrays.size());
  for (int64_t i = 0, size = result.size(); i < size; ++i) {
    for (size_t k = 0; k < elements.size(); ++k)
      elements[k] = load(in[k], i);
    store(result, i, apply(function, elements, result.type));
  }
}

static Position pick(ArrayRef<int64_t> position, ArrayRef<int64_t> axes) {
  return llvm::map_to_vector<6>(axes,
                                [&](int64_t axis) { return position[axis]; });
}

static void place(Position &position, ArrayRef<int64_t> axes,
                  ArrayRef<int64_t> coordinates) {
  for (auto [axis, coordinate] : llvm::zip_equal(axes, coordinates))
    position[axis] = coordinate;
}

void interpreter::compute(ReduceOp op, Operands in, rt::Array &result) {
  const rt::Array &input = in[0];
  ReduceKind kind = op.getKind();
  ArrayRef<int64_t> reduced = op.getAxes();
  Position position(input.shape.size()), kept;
  for (size_t axis = 0; axis < position.size(); ++axis)
    if (!llvm::is_contained(reduced, axis))
      kept.push_back(axis);

  forEachPosition(result.shape, [&](ArrayRef<int64_t> outer, int64_t to) {
    place(position, kept, outer);
    Scalar total = identityOf(kind, input.type);
    int64_t best = 0;
    forEachPosition(
        pick(input.shape, reduced), [&](ArrayRef<int64_t> inner, int64_t n) {
          place(position, reduced, inner);
          Scalar next = load(input, offsetOf(input, position));
          if (!std::isnan(toDouble(total)) &&
              (next > total || std::isnan(toDouble(next))))
            best = n;
          total = apply(combinerOf(kind), {total, next}, input.type);
        });
    store(result, to, kind == ReduceKind::ArgMax ? Scalar(best) : total);
  });
}

/// Fills `result` from the position of `input` that `source` gives.
static void rearrange(const rt::Array &input, rt::Array &result,
                      function_ref<Position(ArrayRef<int64_t>)> source) {
  forEachPosition(result.shape, [&](ArrayRef<int64_t> position, int64_t to) {
    store(result, to, load(input, offsetOf(input, source(position))));
  });
}

/// Writes each element of `value` at the position that `target` gives.
static void write(UpdateMode mode, const rt::Array &value, rt::Array &result,
                  function_ref<Position(ArrayRef<int64_t>)> target) {
  forEachPosition(value.shape, [&](ArrayRef<int64_t> position, int64_t from) {
    int64_t to = offsetOf(result, target(position));
    Scalar next = load(value, from);
    if (mode == UpdateMode::Add)
      next = apply(ScalarFunction::Add, {load(result, to), next}, result.type);
    store(result, to, next);
  });
}

void interpreter::compute(BroadcastOp op, Operands in, rt::Array &result) {
  ArrayRef<int64_t> axes = op.getAxes();
  rearrange(in[0], result,
            [&](ArrayRef<int64_t> position) { return pick(position, axes); });
}

void interpreter::compute(TransposeOp op, Operands in, rt::Array &result) {
  ArrayRef<int64_t> permutation = op.getPermutation();
  rearrange(in[0], result, [&](ArrayRef<int64_t> position) {
    Position source(position.size());
    place(source, permutation, position);
    return source;
  });
}

void interpreter::compute(ReshapeOp, Operands in, rt::Array &result) {
  if (in[0].size() != result.size())
    throw rt::Error("cannot reshape " + formatType(in[0].type, in[0].shape) +
                    " to " + formatType(result.type, result.shape));
  result.bytes = in[0].bytes;
}

static Position stride(ArrayRef<int64_t> position, Position starts,
                       ArrayRef<int64_t> steps) {
  for (size_t axis = 0; axis < position.size(); ++axis)
    starts[axis] += position[axis] * steps[axis];
  return starts;
}

/// Each axis must fit by itself, even where another one is empty.
static void checkSlice(const rt::Array &whole, const rt::Array &part,
                       const Position &starts, ArrayRef<int64_t> steps) {
  for (auto [axis, size, count, start, step] :
       llvm::enumerate(whole.shape, part.shape, starts, steps))
    for (int64_t end : {start, start + (count - 1) * step})
      if (count > 0 && (end < 0 || end >= size))
        throw rt::Error("position " + std::to_string(end) +
                        " is outside axis " + std::to_string(axis) + " of " +
                        formatType(whole.type, whole.shape));
}

void interpreter::compute(SubtensorOp op, Operands in, rt::Array &result) {
  Position starts = in.valuesOf(op.getStarts());
  checkSlice(in[0], result, starts, op.getSteps());
  rearrange(in[0], result, [&](ArrayRef<int64_t> position) {
    return stride(position, starts, op.getSteps());
  });
}

void interpreter::compute(UpdateOp op, Operands in, rt::Array &result) {
  result = in[0];
  Position starts = in.valuesOf(op.getStarts());
  checkSlice(in[0], in[1], starts, op.getSteps());
  write(op.getMode(), in[1], result, [&](ArrayRef<int64_t> position) {
    return stride(position, starts, op.getSteps());
  });
}

void interpreter::compute(ConcatOp op, Operands in, rt::Array &result) {
  int64_t axis = op.getAxis(), start = 0;
  for (const rt::Array *part : in.arrays) {
    write(UpdateMode::Set, *part, result, [&](ArrayRef<int64_t> position) {
      Position target(position);
      target[axis] += start;
      return target;
    });
    start += part->shape[axis];
  }
}

int64_t interpreter::checkIndex(int64_t index, int64_t size,
                                function_ref<std::string()> subject) {
  if (index < -size || index >= size)
    throw rt::Error("index " + std::to_string(index) + " is out of range for " +
                    subject() + " (size " + std::to_string(size) + ")");
  return index < 0 ? index + size : index;
}

namespace {
/// Maps a position of a gather's result or a scatter's value to one of the
/// indexed tensor, which is operand 0. Checks all the indices first.
class Indexer {
public:
  template <class Op>
  Indexer(Op op, Operands in) : axes(op.getAxes()), rank(in[0].shape.size()) {
    std::string name = nameOf(op->getOperand(0));
    for (auto [axis, given] :
         llvm::zip(axes, in.arrays.take_back(axes.size()))) {
      auto subject = [&, axis = axis] {
        return "axis " + std::to_string(axis) +
               (name.empty() ? "" : " of `" + name + "`");
      };
      rt::Array &checked =
          indices.emplace_back(rt::ElementType::I64, given->shape);
      for (int64_t i = 0; i < checked.size(); ++i) {
        int64_t index = toInteger(load(*given, i));
        if (op.getInBounds() && index < 0)
          throw rt::Error("index " + std::to_string(index) + " for " +
                          subject() + " breaks the promise of `in_bounds`");
        store(checked, i, checkIndex(index, in[0].shape[axis], subject));
      }
    }
  }

  Position operator()(ArrayRef<int64_t> position) const {
    size_t next = indices[0].shape.size(), used = 0;
    int64_t offset = offsetOf(indices[0], position.take_front(next));
    Position indexed;
    for (int64_t axis = 0; axis < rank; ++axis)
      indexed.push_back(llvm::is_contained(axes, axis)
                            ? indices[used++].data<int64_t>()[offset]
                            : position[next++]);
    return indexed;
  }

private:
  ArrayRef<int64_t> axes;
  int64_t rank;
  std::vector<rt::Array> indices;
};
} // namespace

void interpreter::compute(GatherOp op, Operands in, rt::Array &result) {
  rearrange(in[0], result, Indexer(op, in));
}

void interpreter::compute(ScatterOp op, Operands in, rt::Array &result) {
  result = in[0];
  write(op.getMode(), in[1], result, Indexer(op, in));
}

void interpreter::compute(CheckOp op, Operands in, rt::Array &result) {
  for (int64_t i = 0; i < in[1].size(); ++i)
    if (toInteger(load(in[1], i)) == 0)
      throw rt::Error(op.getMessage().str());
  result = in[0];
}

void interpreter::compute(CheckIndexOp op, Operands in, rt::Array &result) {
  int64_t size = in.valueOf(op.getSize());
  for (int64_t i = 0; i < result.size(); ++i)
    store(result, i, checkIndex(toInteger(load(in[0], i)), size, [&] {
            return op.getSubject().str();
          }));
}

void interpreter::compute(TransferOp, Operands in, rt::Array &result) {
  result = in[0];
}
