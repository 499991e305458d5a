#include "Analysis/Cost.h"
#include "Loops/Rewrites.h"

using namespace mlir;

namespace croton::graph {

/// The axes of `row` that a broadcast's input has, where the broadcast,
/// reshaped to a sequence of such rows, is the same in each of them.
static std::optional<Axes> getAxesInRow(Value operand, Value row) {
  auto broadcast = operand.getDefiningOp<BroadcastOp>();
  if (!broadcast)
    return std::nullopt;
  Axes axes(broadcast.getAxes());
  int64_t trailing = axes.empty() ? 0 : rankOf(operand) - axes[0];
  if (trailing > rankOf(row) ||
      shapeOf(operand).take_back(trailing) != shapeOf(row).take_back(trailing))
    return std::nullopt;
  for (int64_t &axis : axes)
    axis += rankOf(row) - rankOf(operand);
  return axes;
}

/// The map that makes a sequence, where it is a pass over memory of its own
/// that the body would do for next to nothing.
static MapOp findCheapMap(Value sequence, Value row) {
  constexpr int64_t minElements = 64;
  if (auto reshape = sequence.getDefiningOp<ReshapeOp>();
      reshape && sequence.hasOneUse())
    sequence = reshape.getInput();
  auto map = sequence.getDefiningOp<MapOp>();
  if (!map || !sequence.hasOneUse() || map->hasAttr(pinnedAttrName) ||
      map->getBlock() != row.getParentBlock()->getParentOp()->getBlock() ||
      costOf(map.getFunction()) > costOf(ScalarFunction::Mul) ||
      estimateElements(row) < minElements)
    return nullptr;
  auto streamed = llvm::filter_to_vector(
      map.getInputs(), [&](Value input) { return !getAxesInRow(input, row); });
  if (streamed.size() != 1 || estimateBytes(streamed[0]) > estimateBytes(map) ||
      !isProduct(stripViews(streamed[0]).getDefiningOp()))
    return nullptr;
  return map;
}

void fuseSequences(ScanOp scan, const ScanContext &) {
  ScanEditor editor(scan);
  Builder before = editor.before();
  for (auto [row, all, reversed] :
       llvm::zip(scan.getSequenceRows(), scan.getSequences(),
                 scan.getSequenceReversed())) {
    MapOp map = findCheapMap(all, row);
    if (!map)
      continue;
    Builder body = editor.atStart();
    SmallVector<Value> inputs;
    for (Value input : map.getInputs()) {
      std::optional<Axes> axes = getAxesInRow(input, row);
      inputs.push_back(
          axes ? before.broadcast(input.getDefiningOp()->getOperand(0),
                                  shapeOf(row), *axes)
               : editor.addSequence(before.reshape(input, shapeOf(all)),
                                    reversed));
    }
    row.replaceAllUsesWith(MapOp::create(body, map.getLoc(), row.getType(),
                                         map.getFunction(), inputs));
  }
  editor.commit();
}

} // namespace croton::graph
