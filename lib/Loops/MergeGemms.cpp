#include "Analysis/StepDependence.h"
#include "Loops/Products.h"
#include "Loops/Rewrites.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace croton::graph {

using Products = SmallVector<WeightedProduct, 2>;

static std::optional<WeightedProduct> matchGemm(ScanOp scan, Operation *op) {
  return isa_and_present<GemmOp>(op) ? WeightedProduct::match(scan, op)
                                     : std::nullopt;
}

static Value joinWeights(ScanOp scan, const Products &products, int64_t axis) {
  return Builder(scan).concat(
      llvm::map_to_vector(
          products, [](const WeightedProduct &p) { return p.getWeights(); }),
      axis);
}

/// `h * U` and `h * V` are slices of `h * concat(U, V)`.
static void mergeSiblings(ScanOp scan) {
  llvm::MapVector<std::pair<Value, unsigned>, Products> siblings;
  for (Operation &op : *scan.getBody())
    if (auto product = matchGemm(scan, &op))
      siblings[{product->getData(), product->dataOperand}].push_back(*product);
  for (const Products &products : llvm::make_second_range(siblings)) {
    if (products.size() < 2)
      continue;
    const WeightedProduct &first = products[0];
    Builder builder(first.op);
    Value all = first.build(builder, first.getData(),
                            joinWeights(scan, products, first.outputAxis));
    Extent start = 0;
    for (const WeightedProduct &product : products) {
      Extent size = shapeOf(product.getResult())[first.channelAxis];
      product.getResult().replaceAllUsesWith(
          builder.slice(all, first.channelAxis, start, size));
      start += size;
    }
  }
}

/// `a * U + b * V` is `concat(a, b) * concat(U, V)`.
static void mergeTerms(ScanOp scan, MapOp sum) {
  Products products;
  SmallVector<Value> others;
  for (Value term : getTerms(scan, sum)) {
    auto product = matchGemm(scan, term.getDefiningOp());
    if (product && term.hasOneUse() &&
        (products.empty() || products[0].dataOperand == product->dataOperand))
      products.push_back(*product);
    else
      others.push_back(term);
  }
  if (products.size() < 2)
    return;
  const WeightedProduct &first = products[0];
  Builder builder(sum);
  Value data = builder.concat(
      llvm::map_to_vector(products,
                          [](const WeightedProduct &p) { return p.getData(); }),
      first.channelAxis);
  Value total =
      first.build(builder, data, joinWeights(scan, products, first.inputAxis));
  for (Value term : others)
    total = builder.map(ScalarFunction::Add, {total, term});
  sum.replaceAllUsesWith(total);
}

void mergeGemms(ScanOp scan, const ScanContext &) {
  mergeSiblings(scan);
  SmallVector<MapOp> sums;
  for (MapOp map : scan.getBody()->getOps<MapOp>())
    if (map.getFunction() == ScalarFunction::Add &&
        !findEnclosingSum(scan, map))
      sums.push_back(map);
  for (MapOp sum : sums)
    mergeTerms(scan, sum);
}

} // namespace croton::graph
