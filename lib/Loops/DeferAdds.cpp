#include "Analysis/Cost.h"
#include "Analysis/StepDependence.h"
#include "Loops/Products.h"
#include "Loops/Rewrites.h"

using namespace mlir;

namespace croton::graph {

/// Whether an add in front of the carry's users would join their kernel.
static bool isOnlyMapped(Value carry) {
  return !carry.use_empty() &&
         llvm::all_of(carry.getUsers(), llvm::IsaPred<MapOp>);
}

void deferAdds(ScanOp scan, const ScanContext &) {
  ScanEditor editor(scan);
  auto isBodyProduct = [&](Value term) {
    return isInside(scan, term) && isProduct(term.getDefiningOp());
  };
  for (BlockArgument current : scan.getCarries()) {
    unsigned k = current.getArgNumber();
    MapOp next = matchMap(scan.getNextCarries()[k], ScalarFunction::Add);
    if (!next || !isInside(scan, next) || !next->hasOneUse() ||
        !isOnlyMapped(current))
      continue;
    SmallVector<Value> terms = getTerms(scan, next);
    auto *found = llvm::find_if(terms, isBodyProduct);
    if (found == terms.end() || !found->hasOneUse())
      continue;
    Value product = *found;
    terms.erase(found);
    // The other terms must come out of a kernel that runs anyway.
    if (!llvm::all_of(terms, [&](Value term) {
          return isInside(scan, term) && term.getDefiningOp<MapOp>();
        }))
      continue;

    Builder start = editor.atStart(), end(next), after = editor.after();
    Value rest = terms[0];
    for (Value term : llvm::drop_begin(terms))
      rest = end.map(ScalarFunction::Add, {rest, term});
    Value zero = editor.before().splat(typeOf(current), 0.0);
    Value lastRest = editor.addCarry(zero, [&](Value deferred) {
      Value sum = start.map(ScalarFunction::Add, {current, deferred});
      current.replaceAllUsesExcept(sum, sum.getDefiningOp());
      return rest;
    });
    scan.getBody()->back().setOperand(k, product);
    Value last = scan.getFinal()[k];
    Value total = after.map(ScalarFunction::Add, {last, lastRest});
    last.replaceAllUsesExcept(total, total.getDefiningOp());
  }
  editor.commit();
}

} // namespace croton::graph
