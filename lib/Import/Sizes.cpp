#include "Import/Sizes.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace croton::importer {

Extent isPositive(Extent extent) { return max(extent, 0) - max(extent - 1, 0); }

static std::string toIdentifier(llvm::StringRef hint) {
  constexpr size_t longest = 40;
  std::string name = hint.take_front(longest).str();
  for (char &c : name)
    if (!llvm::isAlnum(c))
      c = '_';
  if (name.empty() || llvm::isDigit(name.front()) || name == "max" ||
      name == "min" || name == "floordiv" || name == "mod")
    name.insert(0, "size_");
  return name;
}

Extent Sizes::addSymbol(llvm::StringRef hint, SizeRange range) {
  std::string base = toIdentifier(hint), name = base;
  while (!names.insert(name).second)
    name = base + std::to_string(++suffixes[base]);
  ranges.set(name, range);
  return Extent::symbol(name);
}

Extent Sizes::addLateSymbol(llvm::StringRef hint, SizeRange range) {
  Extent symbol = addSymbol(hint, range);
  lateNames.insert(symbol.getSymbols().front());
  return symbol;
}

bool Sizes::isLate(Extent extent) const {
  return llvm::any_of(extent.getSymbols(), [&](llvm::StringRef name) {
    return lateNames.contains(name);
  });
}

std::pair<Extent, bool> Sizes::getAbbreviation(Extent size) {
  for (const Scope &scope : scopes)
    if (auto found = scope.abbreviations.find(size);
        found != scope.abbreviations.end())
      return {found->second, false};
  return {scopes.back().abbreviations[size] = addLateSymbol("length", {}),
          true};
}

void Sizes::assume(Extent fact, Shape &unproven) {
  if (isAssumed(fact))
    return;
  fact = simplify(fact);
  if (proveNonNegative(fact))
    return;
  // A minimum is at least 0 where both its sides are, and the sides are facts
  // that later proofs can use.
  auto isSubtractedRamp = [](const Term &term) {
    return term.coefficient < 0 && term.factors.size() == 1 &&
           term.factors.front()->kind == Atom::Kind::Ramp;
  };
  if (llvm::count_if(fact.getTerms(), isSubtractedRamp) == 1) {
    const Term &ramp = *llvm::find_if(fact.getTerms(), isSubtractedRamp);
    Extent rest = fact - Extent::of(ramp);
    assume(rest, unproven);
    assume(rest + ramp.factors.front()->operand * ramp.coefficient, unproven);
    return;
  }
  unproven.push_back(fact);
  scopes.back().facts.insert(fact);
  if (scopes.size() == 1 && !proveNegative(fact) &&
      ranges.assumeNonNegative(fact)) {
    proofs.clear();
    simplified.clear();
  }
}

bool Sizes::isAssumed(Extent fact) const {
  return llvm::any_of(
      scopes, [&](const auto &scope) { return scope.facts.contains(fact); });
}

bool Sizes::proveNonNegative(Extent extent) const {
  if (std::optional<int64_t> constant = extent.getConstant())
    return *constant >= 0;
  if (isAssumed(extent) || isAssumed(extent - 1))
    return true;
  if (isAssumed(-extent - 1) || isAssumed(-extent - 2))
    return false;
  auto [proof, isNew] = proofs.try_emplace(extent);
  if (isNew)
    proof->second = ranges.proveNonNegative(extent);
  return proof->second;
}

Extent Sizes::simplify(Extent extent) const {
  if (extent.isConstant())
    return extent;
  extent = extent.mapAtoms([&](const Atom *atom) -> Extent {
    if (atom->kind == Atom::Kind::Ramp) {
      if (isAssumed(atom->operand))
        return atom->operand;
      if (isAssumed(-atom->operand))
        return 0;
    }
    return Extent::of(atom);
  });
  auto [result, isNew] = simplified.try_emplace(extent);
  if (isNew)
    result->second = ranges.simplify(extent);
  return result->second;
}

Extent Sizes::minimum(Extent a, Extent b) {
  if (isAssumed(a - b))
    return b;
  if (isAssumed(b - a))
    return a;
  Extent least = simplify(min(a, b));
  if (least == a || least == b)
    return least;
  Shape bounds{a, b};
  for (Extent side : {a, b})
    bounds.append(scopes.back().minima.lookup(side));
  for (Extent bound : bounds)
    scopes.back().facts.insert(bound - least);
  if (proveNonNegative(a) && proveNonNegative(b))
    scopes.back().facts.insert(least);
  scopes.back().minima[least] = std::move(bounds);
  return least;
}

} // namespace croton::importer
