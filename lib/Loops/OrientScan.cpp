// Chooses the directions of sequences and stacks so that no view is reversed.
#include "Analysis/Cost.h"
#include "Analysis/Rows.h"
#include "Loops/Rewrites.h"

using namespace mlir;

namespace croton::graph {

/// The reversed reads less the forward ones. Scans read either way for free.
static int countReversedReads(ScanOp scan, unsigned stack) {
  SmallVector<Value> tensors{scan.getStacks()[stack]};
  for (History &history : findHistories(scan, stack))
    tensors.push_back(history.concat);
  int votes = 0;
  for (Value tensor : tensors)
    for (const RowRead &read : findReads(tensor)) {
      Operation *user = read.use->getOwner();
      bool isHistory = isa<ConcatOp>(user) && read.use->get() == tensors[0] &&
                       llvm::is_contained(tensors, user->getResult(0));
      if (!isHistory && !isa<ScanOp>(user) && read.rows.size() != 1)
        votes += read.rows.descends() ? 1 : -1;
    }
  return votes;
}

/// Replaces a tensor by the reverse of `flipped`, in one view for each reader.
static void replaceByReverse(Builder &builder, Value tensor, Value flipped) {
  Value same = builder.reverse(flipped, 0);
  tensor.replaceAllUsesWith(same);
  for (const RowRead &read : findReads(same)) {
    Builder atUse(read.use->getOwner());
    read.use->set(read.rows.build(atUse));
  }
}

static void flipStack(ScanEditor &editor, unsigned stack) {
  ScanOp scan = editor.getScan();
  Value all = scan.getStacks()[stack];
  Builder builder = editor.after();
  Value flipped = editor.addStack(scan.getStackRows()[stack],
                                  !scan.getStackReversed()[stack]);
  for (History &history : findHistories(scan, stack)) {
    Builder atConcat(history.concat);
    SmallVector<Value> pieces;
    for (Value piece : llvm::reverse(history.concat.getInputs()))
      pieces.push_back(piece == all ? flipped : atConcat.reverse(piece, 0));
    Value joined =
        ConcatOp::create(atConcat, history.concat.getType(), pieces, 0);
    replaceByReverse(atConcat, history.concat, joined);
  }
  replaceByReverse(builder, all, flipped);
}

void orientScan(ScanOp scan, const ScanContext &) {
  ScanEditor editor(scan);
  int64_t backwards = 0;
  auto vote = [&](Value row, bool reversed) {
    backwards += reversed ? estimateBytes(row) : -estimateBytes(row);
  };
  for (auto [row, all, reversed] :
       llvm::zip(scan.getSequenceRows(), scan.getSequences(),
                 scan.getSequenceReversed())) {
    Builder builder = editor.before();
    Rows rows = Rows::of(all);
    bool flips = rows.descends() && rows.size() != 1;
    vote(row, reversed != flips);
    if (flips)
      row.replaceAllUsesWith(
          editor.addSequence(rows.reverse().build(builder), !reversed));
  }

  // A stack that only scans read follows the others.
  SmallVector<int> votes;
  ArrayRef<bool> reversed = scan.getStackReversed();
  for (auto [k, row] : llvm::enumerate(scan.getStackRows()))
    if (votes.emplace_back(countReversedReads(scan, k)) != 0)
      vote(row, reversed[k] != (votes[k] > 0));
  for (auto [k, count] : llvm::enumerate(votes))
    if (!scan.getTaken() &&
        (count == 0 ? backwards != 0 && reversed[k] != (backwards > 0)
                    : count > 0))
      flipStack(editor, k);
  editor.commit();
}

} // namespace croton::graph
