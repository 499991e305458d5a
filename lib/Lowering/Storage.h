// Where the elements of graph values are, once lowered.
#ifndef CROTON_LOWERING_STORAGE_H
#define CROTON_LOWERING_STORAGE_H

#include "Graph/GraphOps.h"
#include "Plan/Access.h"

namespace croton {

/// One element of a graph value.
struct Element {
  mlir::Value value;
  Shape point;

  /// The element at the coordinates i.0, i.1, ...
  static Element any(mlir::Value value) {
    return {value, plan::coordinates(graph::rankOf(value))};
  }
};

/// One element of a buffer.
struct Place {
  mlir::Value buffer;
  Extent index;
};

class Storage {
public:
  /// The elements of `value` are at `index`, in terms of their coordinates.
  void setHome(mlir::Value value, Place place) { homes[value] = place; }
  /// `value` is `source`, or with `row`, that row of it.
  void setAlias(mlir::Value value, mlir::Value source,
                std::optional<Extent> row = std::nullopt) {
    aliases[value] = {source, row};
  }

  /// The same element of a value that has a home, or that is no view or alias.
  Element resolve(Element element, const SizeRanges &ranges) const;
  /// Null for an element that has to be computed.
  std::optional<Place> locate(const Element &element,
                              const SizeRanges &ranges) const;

private:
  struct Alias {
    mlir::Value source;
    std::optional<Extent> row;
  };
  llvm::DenseMap<mlir::Value, Place> homes;
  llvm::DenseMap<mlir::Value, Alias> aliases;
};

/// The whole of a buffer that holds `shape` in row-major order.
inline Place denseIn(mlir::Value buffer, llvm::ArrayRef<Extent> shape) {
  return {buffer, plan::flatten(plan::coordinates(shape.size()), shape)};
}

/// The point of the whole tensor that a point of a subtensor stands for.
Shape pointInWhole(llvm::ArrayRef<Extent> point, llvm::ArrayRef<Extent> starts,
                   llvm::ArrayRef<int64_t> steps);

/// The point of `to` at the same row-major position as a point of `from`.
Shape reshapePoint(llvm::ArrayRef<Extent> point, llvm::ArrayRef<Extent> from,
                   llvm::ArrayRef<Extent> to, const SizeRanges &ranges);

} // namespace croton

#endif
