#include "common/State.h"

#include "common/Messages.h"

#include <algorithm>

namespace croton::rt {

State::State(const Program &program, Backend &backend,
             const Signature &signature, Staging &staging)
    : program(program), backend(backend), signature(signature),
      staging(staging), pointers(program.state.size) {
  for (int index = 0; index < program.state.size; ++index)
    owned.emplace_back(backend, false);
}

void State::loadFirstValues(const char *weights) {
  for (int index = 0; index < program.state.size; ++index)
    if (Index offset = program.state[index].weightsOffset; offset >= 0)
      set(index, portAt(index).view(const_cast<char *>(weights) + offset));
}

const Port &State::portAt(int index) const {
  if (index < 0 || index >= program.state.size)
    throwError("", "there is no state number " + std::to_string(index) +
                       ": the model has " + std::to_string(program.state.size));
  return signature.state[index];
}

void *State::pointerAt(int index) {
  if (!pointers[index]) {
    std::vector<char> zeros(portAt(index).bytes);
    set(index, portAt(index).view(zeros.data()));
  }
  return pointers[index];
}

void State::get(int index, CrotonTensor &value) {
  const Port &port = portAt(index);
  if (!value.data) {
    value = port.view(pointerAt(index));
    return staging.markOnDevice(value);
  }
  signature.check(port, value);
  if (dataOf(value) == pointerAt(index) && isClean(value))
    return;
  staging.copyOut(pointers[index], value, port.bytes);
  backend.synchronize();
}

void State::set(int index, const CrotonTensor &value) {
  const Port &port = portAt(index);
  signature.check(port, value);
  void *to = pointers[index];
  if (!to) {
    to = owned[index].reserve(port.bytes);
    regionsAreCurrent = false;
  }
  if (isClean(value) && dataOf(value) == to)
    return;
  // A strided value may be a view of the state itself, such as its transpose.
  std::vector<char> packed(isClean(value) ? 0 : port.bytes);
  if (!packed.empty())
    pack(value, packed.data());
  staging.copyIn(packed.empty() ? value : port.view(packed.data()), to,
                 port.bytes);
  backend.synchronize();
  pointers[index] = to;
}

void State::bind(int index, const CrotonTensor *memory) {
  const Port &port = portAt(index);
  if (memory) {
    signature.check(port, *memory);
    if (!staging.isUsable(*memory))
      throwError(port.spec->location,
                 port.describe() + " can only be bound to dense, row-major, " +
                     "aligned memory on the model's device");
    if (dataOf(*memory) == pointers[index])
      return;
    owned[index].release();
  }
  pointers[index] = memory ? dataOf(*memory) : nullptr;
  regionsAreCurrent = false;
}

void *const *State::getPointers() {
  if (!regionsAreCurrent)
    indexRanges();
  return pointers.data();
}

void State::indexRanges() {
  std::vector<Region> all;
  for (int index = 0; index < program.state.size; ++index) {
    MemoryRange range(pointerAt(index), portAt(index).bytes);
    if (range.begin != range.end)
      all.push_back({range, index});
  }
  std::sort(all.begin(), all.end(), [](const Region &a, const Region &b) {
    return a.range.begin < b.range.begin;
  });
  regions.clear();
  for (const Region &next : all) {
    if (regions.empty() || !regions.back().range.overlaps(next.range)) {
      regions.push_back(next);
      continue;
    }
    Region &last = regions.back();
    if (program.state[last.index].updated || program.state[next.index].updated)
      throwError(portAt(next.index).spec->location,
                 portAt(next.index).describe() + " shares memory with " +
                     portAt(last.index).describe() +
                     ", and a call updates one of them");
    last.range.end = std::max(last.range.end, next.range.end);
  }
  regionsAreCurrent = true;
}

const Port *State::findOverlap(MemoryRange range) const {
  auto found = std::partition_point(
      regions.begin(), regions.end(),
      [&](const Region &region) { return region.range.end <= range.begin; });
  return found != regions.end() && found->range.overlaps(range)
             ? &signature.state[found->index]
             : nullptr;
}

} // namespace croton::rt
