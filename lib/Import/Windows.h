// Convolution and pooling, with their gradients.
#ifndef CROTON_IMPORT_WINDOWS_H
#define CROTON_IMPORT_WINDOWS_H

#include "Import/ArrayBuilder.h"

namespace croton::importer {

/// Each list has one entry for each spatial axis.
struct ConvolutionGeometry {
  graph::Axes strides, dilations;
  Shape padsBefore, padsAfter;
  Extent groups = 1;
};

/// The operands are those of `graph.convolution`. A gradient is given the
/// spatial sizes of its result, which strides leave open.
mlir::Value convolve(ArrayBuilder &builder, ConvolutionKind kind,
                     mlir::Value lhs, mlir::Value rhs,
                     const ConvolutionGeometry &geometry,
                     llvm::ArrayRef<Extent> resultSpace);

struct PoolGeometry {
  graph::Axes window, strides, pads;
  /// Whether a last window that hangs over the end is kept.
  bool keepPartial = false;
};

mlir::Value pool(ArrayBuilder &builder, ReduceKind kind, mlir::Value image,
                 const PoolGeometry &geometry);
/// The gradient of pooling `image`. `maxima` is null for a sum.
mlir::Value unpool(ArrayBuilder &builder, mlir::Value gradient,
                   mlir::Value image, mlir::Value maxima,
                   const PoolGeometry &geometry);
/// The second gradient of max pooling.
mlir::Value repool(ArrayBuilder &builder, mlir::Value gradient,
                   mlir::Value image, mlir::Value maxima,
                   const PoolGeometry &geometry);

} // namespace croton::importer

#endif
