// Cutting a length into nearly equal parts.
#ifndef CROTON_RUNTIME_CPU_SPLIT_H
#define CROTON_RUNTIME_CPU_SPLIT_H

#include "common/Kernel.h"

#include <algorithm>

namespace croton::rt::cpu {

struct Range {
  Index first, size;
};

constexpr Index ceilDiv(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index roundUp(Index a, Index unit) { return ceilDiv(a, unit) * unit; }

/// One of `parts` pieces of [0, length), which start at multiples of `unit`.
/// None is empty unless there are more parts than units.
constexpr Range partOf(Index length, Index parts, Index part, Index unit = 1) {
  if (parts == 1)
    return {0, length};
  const Index units = ceilDiv(length, unit);
  const Index each = units / parts, longer = units % parts;
  const Index first = (part * each + std::min(part, longer)) * unit;
  const Index size = (each + (part < longer)) * unit;
  return {first, std::min(size, length - first)};
}

/// The pieces of [0, length), as few as keep each to `limit`, for a loop. It
/// divides only once.
class Pieces {
public:
  Pieces(Index length, Index limit) : length(length), each(length) {
    if (length > limit) {
      const Index count = ceilDiv(length, limit);
      each = length / count;
      longerEnd = length % count * (each + 1);
    }
  }

  struct Iterator {
    Range operator*() const { return {first, each + (first < longerEnd)}; }
    void operator++() { first += (**this).size; }
    bool operator!=(const Iterator &other) const {
      return first != other.first;
    }
    Index first, each, longerEnd;
  };

  Iterator begin() const { return {0, each, longerEnd}; }
  Iterator end() const { return {length, each, longerEnd}; }

private:
  Index length, each, longerEnd = 0;
};

} // namespace croton::rt::cpu

#endif
