#include "Import/Windows.h"

#include "Import/Arrays.h"

using namespace mlir;
using namespace croton::graph;

namespace croton::importer {

static bool allAtLeast(ArrayRef<int64_t> values, int64_t least) {
  return llvm::all_of(values, [&](int64_t value) { return value >= least; });
}

static Shape getOutputShape(ArrayBuilder &builder, ArrayRef<Extent> input,
                            ArrayRef<Extent> filter,
                            const ConvolutionGeometry &geometry) {
  Shape output{input[0], filter[0]};
  for (auto [size, taps, stride, dilation, before, after] :
       llvm::zip(input.drop_front(2), filter.drop_front(2), geometry.strides,
                 geometry.dilations, geometry.padsBefore, geometry.padsAfter)) {
    builder.require(taps - 1, text("the filter is empty"));
    builder.require({before, after}, text("the padding is negative"));
    Extent span = (taps - 1) * dilation + 1, padded = size + before + after;
    builder.require(padded - span + stride,
                    text("a filter that spans ", span,
                         " does not fit an axis of ", padded));
    output.push_back(
        builder.getSizes().simplify(floorDiv(padded - span, stride) + 1));
  }
  return output;
}

Value convolve(ArrayBuilder &builder, ConvolutionKind kind, Value lhs,
               Value rhs, const ConvolutionGeometry &geometry,
               ArrayRef<Extent> resultSpace) {
  requireOneType(builder, {lhs, rhs});
  size_t space = geometry.strides.size();
  bool isForward = kind == ConvolutionKind::Forward;
  if (!isa<FloatType>(elementTypeOf(lhs)))
    builder.refuse(text("a convolution of integers is not supported"));
  if (space < 1 || space > 3 || !allAtLeast(geometry.strides, 1) ||
      !allAtLeast(geometry.dilations, 1) ||
      !llvm::all_equal({space, geometry.dilations.size(),
                        geometry.padsBefore.size(), geometry.padsAfter.size(),
                        shapeOf(lhs).size() - 2, shapeOf(rhs).size() - 2,
                        isForward ? space : resultSpace.size()}))
    builder.refuse(text("the convolution's geometry is not valid"));

  Extent groups = geometry.groups;
  auto perGroup = [&](Extent channels) {
    Extent share =
        channels.divideExactly(groups).value_or(floorDiv(channels, groups));
    builder.agree(
        channels, share * groups,
        text(channels, " channels do not divide into ", groups, " groups"));
    return share;
  };
  Shape input(shapeOf(lhs)), filter(shapeOf(rhs));
  requireValidShape(builder, resultSpace);
  if (kind == ConvolutionKind::InputGradient) {
    input = {shapeOf(lhs)[0], filter[1] * groups};
    llvm::append_range(input, resultSpace);
  } else if (kind == ConvolutionKind::FilterGradient) {
    filter = {shapeOf(rhs)[1], perGroup(input[1])};
    llvm::append_range(filter, resultSpace);
  }
  builder.agree(input[1], filter[1] * groups,
                text("the input has ", input[1],
                     " channels, but the filter takes ", filter[1] * groups));
  input[1] = filter[1] * groups;
  filter[0] = perGroup(filter[0]) * groups;
  Shape output = getOutputShape(builder, input, filter, geometry);

  bool givesInput = kind == ConvolutionKind::InputGradient;
  bool givesFilter = kind == ConvolutionKind::FilterGradient;
  lhs = builder.conform(lhs, givesInput ? output : input);
  rhs = builder.conform(rhs, givesFilter ? output : filter);
  return ConvolutionOp::create(builder.ops(),
                               typeOf(lhs).withShape(givesInput    ? input
                                                     : givesFilter ? filter
                                                                   : output),
                               kind, lhs, rhs, geometry.strides,
                               geometry.dilations, geometry.padsBefore, groups);
}

static Shape getPooledShape(ArrayBuilder &builder, Value image,
                            const PoolGeometry &geometry) {
  size_t space = geometry.window.size();
  Shape shape(shapeOf(image));
  if (space < 1 || space > shape.size() || geometry.strides.size() != space ||
      geometry.pads.size() != space || !allAtLeast(geometry.window, 1) ||
      !allAtLeast(geometry.strides, 1) || !allAtLeast(geometry.pads, 0))
    builder.refuse(
        text("the pooling's window, strides or padding are not valid"));

  for (auto [size, window, stride, pad] :
       llvm::zip(MutableArrayRef(shape).take_back(space), geometry.window,
                 geometry.strides, geometry.pads)) {
    if (pad >= window)
      builder.fail(text("the padding must be smaller than the window"));
    Extent padded = size + 2 * pad;
    if (geometry.keepPartial) {
      builder.require(size - 1, text("cannot pool an empty axis"));
      size = stride >= window ? ceilDiv(padded, stride)
                              : max(ceilDiv(padded - window, stride), 0) + 1;
    } else {
      size = max(floorDiv(padded - window, stride) + 1, 0);
    }
    size = builder.getSizes().simplify(size);
  }
  return shape;
}

Value pool(ArrayBuilder &builder, ReduceKind kind, Value image,
           const PoolGeometry &geometry) {
  Shape shape = getPooledShape(builder, image, geometry);
  return PoolOp::create(builder.ops(), typeOf(image).withShape(shape), kind,
                        image, geometry.window, geometry.strides,
                        geometry.pads);
}

Value unpool(ArrayBuilder &builder, Value gradient, Value image, Value maxima,
             const PoolGeometry &geometry) {
  requireOneType(builder, {gradient, image});
  Shape shape = getPooledShape(builder, image, geometry);
  Values selection;
  if (maxima)
    selection = {image, builder.conform(maxima, shape)};
  gradient = builder.conform(gradient, shape);
  return UnpoolOp::create(builder.ops(), typeOf(image), gradient, selection,
                          geometry.window, geometry.strides, geometry.pads);
}

Value repool(ArrayBuilder &builder, Value gradient, Value image, Value maxima,
             const PoolGeometry &geometry) {
  requireOneType(builder, {gradient, image, maxima});
  maxima = builder.conform(maxima, getPooledShape(builder, image, geometry));
  gradient = builder.conform(gradient, shapeOf(image));
  return RepoolOp::create(builder.ops(), typeOf(maxima), gradient, image,
                          maxima, geometry.window, geometry.strides,
                          geometry.pads);
}

} // namespace croton::importer
