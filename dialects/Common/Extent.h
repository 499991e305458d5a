// Integer expressions over named sizes: axes, strides, offsets and indices.
#ifndef CROTON_COMMON_EXTENT_H
#define CROTON_COMMON_EXTENT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMapInfo.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdint>
#include <optional>
#include <string>

namespace croton {

struct Atom;
struct Polynomial;

/// A coefficient times a sorted product of atoms.
struct Term {
  int64_t coefficient;
  llvm::SmallVector<const Atom *, 2> factors;
};

/// A polynomial with integer coefficients in a normal form, so that `==` is
/// cheap and proves equality. It assumes nothing about the signs of its
/// symbols; SizeRanges does. Arithmetic saturates at ±Extent::limit.
class Extent {
public:
  static constexpr int64_t limit = INT64_MAX / 2;

  /*implicit*/ Extent(int64_t constant = 0) : constant(constant) {}
  static Extent symbol(llvm::StringRef name);
  static Extent of(const Term &term);
  static Extent of(const Atom *atom);

  bool isConstant() const { return !polynomial; }
  std::optional<int64_t> getConstant() const {
    return isConstant() ? std::optional(constant) : std::nullopt;
  }
  /// The name, where this is one bare symbol.
  std::optional<llvm::StringRef> getSymbol() const;

  /// This is getOffset() plus the sum of getTerms().
  int64_t getOffset() const { return constant; }
  llvm::ArrayRef<Term> getTerms() const;

  /// Every symbol used, at any depth, in alphabetical order.
  llvm::ArrayRef<llvm::StringRef> getSymbols() const;
  bool uses(llvm::StringRef symbol) const;

  /// Replaces the symbols for which `lookup` has a value, all at once.
  Extent substitute(
      llvm::function_ref<std::optional<Extent>(llvm::StringRef)> lookup) const;
  Extent substitute(llvm::StringRef symbol, Extent value) const;
  /// Rebuilds the polynomial with each outermost atom replaced.
  Extent mapAtoms(llvm::function_ref<Extent(const Atom *)> replace) const;

  /// Replaces one atom, at any depth.
  Extent substitute(const Atom *atom, Extent value) const;
  /// Visits the atoms at every depth, some of them more than once.
  void forEachAtom(llvm::function_ref<void(const Atom *)> visit) const;

  /// c, where this is c * symbol + d and neither c nor d uses the symbol.
  std::optional<Extent> getCoefficient(llvm::StringRef symbol) const;
  /// A q for which this - q * divisor has no term that `divisor` divides.
  Extent dividePartly(Extent divisor) const;
  /// The quotient, where `divisor` divides this as a polynomial.
  std::optional<Extent> divideExactly(Extent divisor) const;

  /// As the dialects read it, such as `2 * T + max(B - 1, 0)`.
  std::string str() const;
  std::string str(llvm::function_ref<std::string(const Atom *)> spell) const;

  friend Extent operator+(Extent a, Extent b);
  friend Extent operator*(Extent a, Extent b);
  friend Extent operator-(Extent a) { return a * -1; }
  friend Extent operator-(Extent a, Extent b) { return a + -b; }
  Extent &operator+=(Extent other) { return *this = *this + other; }
  Extent &operator-=(Extent other) { return *this = *this - other; }
  Extent &operator*=(Extent other) { return *this = *this * other; }
  friend bool operator==(Extent a, Extent b) {
    return a.constant == b.constant && a.polynomial == b.polynomial;
  }
  friend bool operator!=(Extent a, Extent b) { return !(a == b); }
  // NOLINTNEXTLINE(readability-identifier-naming): found by llvm::hash_combine
  friend llvm::hash_code hash_value(Extent extent) {
    return llvm::hash_combine(extent.constant, extent.polynomial);
  }

private:
  static Extent normalize(llvm::SmallVectorImpl<Term> &terms, int64_t constant);

  int64_t constant;
  /// The terms that are not constant. Interned, and never freed.
  const Polynomial *polynomial = nullptr;
};

/// What a polynomial is made of. Interned: equal atoms have one address.
struct Atom {
  enum class Kind : uint8_t {
    Symbol,
    /// floor(operand / divisor), and 0 where the divisor is 0.
    FloorDiv,
    /// max(operand, 0). Every minimum and maximum is written with it.
    Ramp,
  };
  Kind kind;
  /// How it prints, which also orders atoms.
  llvm::StringRef text;
  Extent operand, divisor;

  /// The same function of `transform` of the operands.
  Extent mapOperands(llvm::function_ref<Extent(Extent)> transform) const;
};

Extent floorDiv(Extent a, Extent b);
Extent ceilDiv(Extent a, Extent b);
/// The remainder of floorDiv.
Extent mod(Extent a, Extent b);
Extent max(Extent a, Extent b);
Extent min(Extent a, Extent b);

using Shape = llvm::SmallVector<Extent, 4>;

Extent product(llvm::ArrayRef<Extent> extents);
Shape rowMajorStrides(llvm::ArrayRef<Extent> shape);
/// The sizes as integers, where all are constant.
std::optional<llvm::SmallVector<int64_t>>
getConstants(llvm::ArrayRef<Extent> shape);

/// What cost models assume: a size that is not constant counts as 64.
int64_t estimate(Extent extent);

llvm::raw_ostream &operator<<(llvm::raw_ostream &os, Extent extent);

} // namespace croton

template <>
struct llvm::DenseMapInfo<croton::Extent> {
  static croton::Extent getEmptyKey() { return INT64_MAX; }
  static croton::Extent getTombstoneKey() { return INT64_MIN; }
  static unsigned getHashValue(croton::Extent extent) {
    return hash_value(extent);
  }
  static bool isEqual(croton::Extent a, croton::Extent b) { return a == b; }
};

#endif
