#include "Planning/Timeline.h"

using namespace mlir;
using namespace croton;

void Timeline::number(Operation *op) {
  int begin = next++;
  if (!isa<plan::KernelOp>(op))
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        number(&inner);
  spans[op] = {begin, next - 1};
  if (StringRef symbol = plan::getLateSymbol(op); !symbol.empty())
    lateSizes[symbol] = next - 1;
}

int Timeline::knownFrom(Extent extent) const {
  int time = -1;
  for (StringRef symbol : extent.getSymbols())
    if (auto late = lateSizes.find(symbol); late != lateSizes.end())
      time = std::max(time, late->second);
  return time;
}
