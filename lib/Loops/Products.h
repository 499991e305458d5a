// GEMMs and convolutions seen alike, as weights applied to channels, and
// the sums that they are terms of.
#ifndef CROTON_LOOPS_PRODUCTS_H
#define CROTON_LOOPS_PRODUCTS_H

#include "Graph/Builder.h"

namespace croton::graph {

/// A product in a scan's body, one of whose operands is captured.
struct WeightedProduct {
  static std::optional<WeightedProduct> match(ScanOp scan, mlir::Operation *op);

  mlir::Value getData() const { return op->getOperand(dataOperand); }
  mlir::Value getWeights() const { return op->getOperand(1 - dataOperand); }
  mlir::Value getResult() const { return op->getResult(0); }

  /// The same kind of product of other operands.
  mlir::Value build(Builder &builder, mlir::Value data,
                    mlir::Value weights) const;

  mlir::Operation *op;
  unsigned dataOperand;
  /// Where the data and the result have their channels.
  int64_t channelAxis;
  /// Where the weights have the data's channels, and the result's.
  int64_t inputAxis, outputAxis;
};

/// The add in the body that is the value's only user, or null.
MapOp findEnclosingSum(ScanOp scan, mlir::Value value);

/// The operands of an add, with those of the adds that only it uses.
llvm::SmallVector<mlir::Value> getTerms(ScanOp scan, MapOp sum);

} // namespace croton::graph

#endif
