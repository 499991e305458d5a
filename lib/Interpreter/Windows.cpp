// Products, convolutions and pooling.
#include "Interpreter/Operations.h"
#include "Interpreter/Scalar.h"

using namespace croton;
using namespace croton::graph;
using namespace croton::interpreter;
using namespace mlir;

namespace {
/// A running reduction in 64 bits for each element of an array.
class Totals {
public:
  Totals(ReduceKind kind, rt::Array &result)
      : combiner(combinerOf(kind)), result(result),
        totals(result.size(), identityOf(kind, result.type)) {}

  void add(int64_t offset, Scalar term) {
    totals[offset] = apply(combiner, {totals[offset], term}, result.type);
  }
  void addProduct(int64_t offset, Scalar a, Scalar b) {
    if (auto *total = std::get_if<double>(&totals[offset]))
      *total += std::get<double>(a) * std::get<double>(b);
    else
      add(offset, apply(ScalarFunction::Mul, {a, b}, result.type));
  }
  void finish() {
    for (size_t offset = 0; offset < totals.size(); ++offset)
      store(result, offset, totals[offset]);
  }

private:
  ScalarFunction combiner;
  rt::Array &result;
  std::vector<Scalar> totals;
};
} // namespace

void interpreter::compute(GemmOp, Operands in, rt::Array &result) {
  int64_t batch = result.shape.size() == 3 ? result.shape[0] : 1;
  int64_t rows = result.shape.end()[-2], columns = result.shape.back();
  int64_t depth = in[0].shape.back();
  Totals totals(ReduceKind::Sum, result);
  for (int64_t b = 0; b < batch; ++b)
    for (int64_t m = 0; m < rows; ++m)
      for (int64_t k = 0; k < depth; ++k) {
        Scalar left = load(in[0], (b * rows + m) * depth + k);
        for (int64_t n = 0; n < columns; ++n)
          totals.addProduct((b * rows + m) * columns + n, left,
                            load(in[1], (b * depth + k) * columns + n));
      }
  totals.finish();
}

/// Visits the offsets in the input, the filter and the output of each product
/// that a convolution adds up. Padding takes part in none.
static void forEachTerm(ConvolutionOp op, Operands in, const rt::Array &input,
                        const rt::Array &filter, const rt::Array &output,
                        function_ref<void(int64_t, int64_t, int64_t)> visit) {
  if (output.size() == 0)
    return;
  Position pads = in.valuesOf(op.getPads());
  ArrayRef<int64_t> strides = op.getStrides(), dilations = op.getDilations();
  int64_t filtersInGroup = filter.shape[0] / in.valueOf(op.getGroups());
  Position source(input.shape.size()), weight(filter.shape.size());
  forEachPosition(output.shape, [&](ArrayRef<int64_t> target, int64_t to) {
    source[0] = target[0];
    weight[0] = target[1];
    int64_t firstChannel = target[1] / filtersInGroup * filter.shape[1];
    forEachPosition(ArrayRef(filter.shape).drop_front(),
                    [&](ArrayRef<int64_t> tap, int64_t) {
                      llvm::copy(tap, weight.begin() + 1);
                      source[1] = firstChannel + tap[0];
                      for (size_t k = 0; k < pads.size(); ++k)
                        source[k + 2] = target[k + 2] * strides[k] +
                                        tap[k + 1] * dilations[k] - pads[k];
                      if (contains(input.shape, source))
                        visit(offsetOf(input, source), offsetOf(filter, weight),
                              to);
                    });
  });
}

void interpreter::compute(ConvolutionOp op, Operands in, rt::Array &result) {
  Totals totals(ReduceKind::Sum, result);
  auto add = [&](int64_t to, int64_t lhs, int64_t rhs) {
    totals.addProduct(to, load(in[0], lhs), load(in[1], rhs));
  };
  switch (op.getKind()) {
  case ConvolutionKind::Forward:
    forEachTerm(op, in, in[0], in[1], result,
                [&](int64_t x, int64_t w, int64_t y) { add(y, x, w); });
    break;
  case ConvolutionKind::InputGradient:
    forEachTerm(op, in, result, in[1], in[0],
                [&](int64_t x, int64_t w, int64_t y) { add(x, y, w); });
    break;
  case ConvolutionKind::FilterGradient:
    forEachTerm(op, in, in[0], result, in[1],
                [&](int64_t x, int64_t w, int64_t y) { add(w, x, y); });
    break;
  }
  totals.finish();
}

/// Visits the offset of each window in `pooled` with that of each of its
/// elements in `image`.
template <class Op>
static void forEachMember(Op op, const rt::Array &image,
                          const rt::Array &pooled,
                          function_ref<void(int64_t, int64_t)> visit) {
  ArrayRef<int64_t> strides = op.getStrides(), pads = op.getPads();
  size_t leading = image.shape.size() - strides.size();
  forEachPosition(pooled.shape, [&](ArrayRef<int64_t> corner, int64_t window) {
    Position position(corner);
    forEachPosition(op.getWindow(), [&](ArrayRef<int64_t> tap, int64_t) {
      for (size_t k = 0; k < tap.size(); ++k)
        position[leading + k] =
            corner[leading + k] * strides[k] + tap[k] - pads[k];
      if (contains(image.shape, position))
        visit(window, offsetOf(image, position));
    });
  });
}

void interpreter::compute(PoolOp op, Operands in, rt::Array &result) {
  Totals totals(op.getKind(), result);
  forEachMember(op, in[0], result, [&](int64_t window, int64_t member) {
    totals.add(window, load(in[0], member));
  });
  totals.finish();
}

void interpreter::compute(UnpoolOp op, Operands in, rt::Array &result) {
  Totals totals(ReduceKind::Sum, result);
  forEachMember(op, result, in[0], [&](int64_t window, int64_t member) {
    if (in.arrays.size() == 1 || load(in[1], member) == load(in[2], window))
      totals.add(member, load(in[0], window));
  });
  totals.finish();
}

void interpreter::compute(RepoolOp op, Operands in, rt::Array &result) {
  Totals totals(ReduceKind::Sum, result);
  forEachMember(op, in[0], result, [&](int64_t window, int64_t member) {
    if (load(in[1], member) == load(in[2], window))
      totals.add(window, load(in[0], member));
  });
  totals.finish();
}
