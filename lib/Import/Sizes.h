// What is known about the named sizes of a model while it is being imported.
#ifndef CROTON_IMPORT_SIZES_H
#define CROTON_IMPORT_SIZES_H

#include "Common/SizeRanges.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringSet.h"

#include <vector>

namespace croton::importer {

/// 1 where `extent` is at least 1, and otherwise 0.
Extent isPositive(Extent extent);

class Sizes {
public:
  /// Keeps `name` for an axis of an input.
  void reserve(llvm::StringRef name) {
    if (names.insert(name).second)
      ranges.set(name, {});
  }
  /// An unused symbol that looks like `hint`.
  Extent addSymbol(llvm::StringRef hint, SizeRange range = {});
  /// The same, for a size that is known only during the run.
  Extent addLateSymbol(llvm::StringRef hint, SizeRange range);
  bool isLate(Extent extent) const;

  /// A late symbol that stands for `size`, and whether it is yet to be defined.
  std::pair<Extent, bool> getAbbreviation(Extent size);

  /// What is learnt in a scope is forgotten when it is left.
  void enterScope() { scopes.emplace_back(); }
  void leaveScope() { scopes.pop_back(); }

  /// Assumes `fact >= 0`, and appends to `unproven` what must be checked for
  /// it.
  void assume(Extent fact, Shape &unproven);

  bool proveNonNegative(Extent extent) const;
  bool proveNegative(Extent extent) const {
    return proveNonNegative(-extent - 1);
  }
  Extent simplify(Extent extent) const;
  /// Remembers that the result is at most either size. A scan's step count is a
  /// minimum over all its sequences, which is too many cases for a proof.
  Extent minimum(Extent a, Extent b);

private:
  bool isAssumed(Extent fact) const;

  SizeRanges ranges;
  /// What `ranges` has answered since it last changed.
  mutable llvm::DenseMap<Extent, bool> proofs;
  mutable llvm::DenseMap<Extent, Extent> simplified;
  llvm::StringSet<> names, lateNames;
  /// For each hint, the last suffix tried.
  llvm::StringMap<unsigned> suffixes;
  struct Scope {
    llvm::DenseSet<Extent> facts;
    llvm::DenseMap<Extent, Extent> abbreviations;
    /// For each minimum, all the sizes that it is the least of.
    llvm::DenseMap<Extent, Shape> minima;
  };
  std::vector<Scope> scopes{1};
};

} // namespace croton::importer

#endif
