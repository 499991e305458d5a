// The tensors that outlive a call, in the model's memory or the caller's.
#ifndef CROTON_RUNTIME_COMMON_STATE_H
#define CROTON_RUNTIME_COMMON_STATE_H

#include "common/Signature.h"
#include "common/Staging.h"

namespace croton::rt {

class State {
public:
  State(const Program &program, Backend &backend, const Signature &signature,
        Staging &staging);

  void loadFirstValues(const char *weights);

  void get(int index, CrotonTensor &value);
  void set(int index, const CrotonTensor &value);
  /// Null goes back to the model's own memory, with zeros.
  void bind(int index, const CrotonTensor *memory);

  /// Every piece's address, for a step.
  void *const *getPointers();

  /// After getPointers(): a piece that shares memory with `range`, or null.
  const Port *findOverlap(MemoryRange range) const;

private:
  const Port &portAt(int index) const;
  /// Memory is taken on first use, since a caller may bind its own before.
  void *pointerAt(int index);
  void indexRanges();

  const Program &program;
  Backend &backend;
  const Signature &signature;
  Staging &staging;
  std::vector<Buffer> owned;
  std::vector<void *> pointers;

  struct Region {
    MemoryRange range;
    int index;
  };
  /// Disjoint and in order.
  std::vector<Region> regions;
  bool regionsAreCurrent = false;
};

} // namespace croton::rt

#endif
