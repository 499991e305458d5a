#include "Transforms/IndexSpace.h"

#include "Common/Elements.h"
#include "Interpreter/Scalar.h"

using namespace croton;
using namespace croton::graph;
using namespace croton::transforms;
using namespace mlir;

/// No size in a graph can have a name that starts with this.
constexpr char variableMark = '#';

IndexSpace::IndexSpace(ArrayRef<Extent> shape, const SizeRanges &ranges)
    : ranges(ranges), shape(shape) {
  for (auto [axis, size] : llvm::enumerate(shape))
    if (size != 1)
      digits.push_back({int64_t(axis), size});
}

bool IndexSpace::solve(function_ref<bool()> attempt) {
  constexpr int mostSplits = 8;
  for (int splits = 0; splits <= mostSplits; ++splits) {
    sizes.clear();
    for (Digit digit : digits)
      sizes.push_back(digit.size);
    wantedSplit.reset();
    bool solved = attempt();
    if (!wantedSplit)
      return solved;
    auto [k, lowSize] = *wantedSplit;
    digits[k].size = *digits[k].size.divideExactly(lowSize);
    digits.insert(digits.begin() + k + 1, Digit{digits[k].axis, lowSize});
  }
  return false;
}

void IndexSpace::split(int64_t digit, Extent lowSize) {
  if (!wantedSplit && isDigit(digit) && lowSize != 1 &&
      lowSize != sizeOf(digit) && sizeOf(digit).divideExactly(lowSize))
    wantedSplit = {digit, lowSize};
}

Coordinates IndexSpace::getPosition() const {
  Coordinates position(shape.size(), 0);
  for (auto [k, digit] : llvm::enumerate(digits))
    position[digit.axis] = position[digit.axis] * digit.size + symbolOf(k);
  return position;
}

int64_t IndexSpace::addVariable(Extent size) {
  sizes.push_back(size);
  return sizes.size() - 1;
}

static std::string nameOfVariable(int64_t variable) {
  return variableMark + std::to_string(variable);
}

Extent IndexSpace::symbolOf(int64_t variable) {
  return Extent::symbol(nameOfVariable(variable));
}

Variables IndexSpace::variablesOf(ArrayRef<Extent> coordinates) {
  Variables variables;
  for (Extent coordinate : coordinates)
    for (StringRef name : coordinate.getSymbols())
      if (name.front() == variableMark)
        name.drop_front().getAsInteger(10, variables.emplace_back());
  llvm::sort(variables);
  variables.erase(llvm::unique(variables), variables.end());
  return variables;
}

Extent IndexSpace::slopeOf(Extent coordinate, int64_t variable) {
  return *coordinate.getCoefficient(nameOfVariable(variable));
}

Extent IndexSpace::substitute(Extent coordinate, int64_t variable,
                              Extent value) {
  return coordinate.substitute(nameOfVariable(variable), value);
}

Extent IndexSpace::originOf(Extent coordinate) {
  return coordinate.substitute([](StringRef name) {
    return name.front() == variableMark ? std::optional(Extent(0))
                                        : std::nullopt;
  });
}

std::optional<Interval> IndexSpace::rangeOf(Extent coordinate) const {
  Extent origin = originOf(coordinate);
  Interval range{origin, origin};
  for (int64_t variable : variablesOf(coordinate)) {
    std::optional<Interval> part = Interval{0, sizeOf(variable) - 1}.times(
        slopeOf(coordinate, variable), ranges);
    if (!part)
      return std::nullopt;
    range = range + *part;
  }
  return range;
}

bool IndexSpace::isBelow(Extent coordinate, Extent size) const {
  std::optional<Interval> range = rangeOf(coordinate);
  return range && range->isBelow(size, ranges);
}

std::optional<std::pair<Extent, Extent>> IndexSpace::divide(Extent coordinate,
                                                            Extent divisor) {
  Extent origin = originOf(coordinate);
  Extent quotient = origin.isConstant() && divisor.isConstant()
                        ? floorDiv(origin, divisor)
                        : origin.dividePartly(divisor);
  Variables variables = variablesOf(coordinate);
  for (int64_t variable : variables)
    if (auto slope = slopeOf(coordinate, variable).divideExactly(divisor))
      quotient += *slope * symbolOf(variable);
  for (int64_t carry : {0, -1, 1}) {
    Extent remainder = coordinate - (quotient + carry) * divisor;
    if (isBelow(remainder, divisor))
      return std::pair(quotient + carry, remainder);
  }

  // A digit that runs past the divisor has a part on either side of it.
  for (int64_t variable : variables)
    if (auto steps = divisor.divideExactly(slopeOf(coordinate, variable)))
      split(variable, ranges.proveNonNegative(*steps) ? *steps : -*steps);
  return std::nullopt;
}

std::optional<Coordinates> IndexSpace::reshape(const Coordinates &position,
                                               ArrayRef<Extent> from,
                                               ArrayRef<Extent> to) {
  auto groups = groupAxes(from, to);
  if (!groups)
    return std::nullopt;
  Coordinates result(to.size(), 0);
  for (const AxisGroup &group : *groups) {
    Extent offset = 0;
    for (int64_t axis : group.from)
      offset = offset * from[axis] + position[axis];
    for (int64_t axis : llvm::reverse(ArrayRef(group.to).drop_front())) {
      auto parts = divide(offset, to[axis]);
      if (!parts)
        return std::nullopt;
      std::tie(offset, result[axis]) = *parts;
    }
    result[group.to.front()] = offset;
  }
  return result;
}

std::optional<Coordinates>
IndexSpace::throughView(Operation *view, const Coordinates &position) {
  if (auto broadcast = dyn_cast<BroadcastOp>(view))
    return pickAxes(position, broadcast.getAxes());
  if (auto transpose = dyn_cast<TransposeOp>(view))
    return pickAxes(position, invert(transpose.getPermutation()));
  if (auto subtensor = dyn_cast<SubtensorOp>(view))
    return Slice::of(subtensor).positionOf(position);
  return reshape(position, shapeOf(view->getResult(0)),
                 shapeOf(view->getOperand(0)));
}

/// Reads the slopes off the first elements, then tests them on all.
std::optional<Extent> IndexSpace::fitConstant(ConstantOp op,
                                              const Coordinates &position) {
  Extent offset = 0;
  for (auto [coordinate, size] : llvm::zip(position, shapeOf(op)))
    offset = offset * size + coordinate;
  rt::Array array = toArray(op.getElements());
  Extent origin = originOf(offset);
  if (!origin.isConstant() || !isBelow(offset, array.size()))
    return std::nullopt;
  auto at = [&](int64_t k) {
    int64_t element = interpreter::toInteger(interpreter::load(array, k));
    return std::clamp<int64_t>(element, INT32_MIN, INT32_MAX);
  };

  int64_t start = origin.getOffset();
  Extent value = at(start);
  std::vector<std::pair<int64_t, int64_t>> expected{{start, at(start)}};
  for (int64_t variable : variablesOf(offset)) {
    std::optional<int64_t> stride = slopeOf(offset, variable).getConstant();
    std::optional<int64_t> count = sizeOf(variable).getConstant();
    if (!stride || !count || *count < 2 ||
        int64_t(expected.size()) * *count > 16 * array.size())
      return std::nullopt;
    int64_t slope = at(start + *stride) - at(start);
    value += slope * symbolOf(variable);
    for (int64_t k = 1, known = expected.size(); k < *count; ++k) {
      if (at(start + k * *stride) != at(start) + k * slope) {
        split(variable, k);
        return std::nullopt;
      }
      for (int64_t i = 0; i < known; ++i)
        expected.emplace_back(expected[i].first + k * *stride,
                              expected[i].second + k * slope);
    }
  }
  for (auto [k, element] : expected)
    if (at(k) != element || element == INT32_MIN || element == INT32_MAX)
      return std::nullopt;
  return value;
}

/// As if integers never wrapped.
std::optional<Extent>
IndexSpace::valueOfMap(MapOp op, const Coordinates &position, int depth) {
  Fn function = op.getFunction();
  if (!llvm::is_contained(
          {Fn::Cast, Fn::Neg, Fn::Add, Fn::Sub, Fn::Mul, Fn::FloorDiv, Fn::Mod},
          function))
    return std::nullopt;
  std::optional<Extent> a = valueAt(op.getOperand(0), position, depth);
  if (!a || op.getNumOperands() == 1)
    return a && function == Fn::Neg ? -*a : a;
  std::optional<Extent> b = valueAt(op.getOperand(1), position, depth);
  if (!b)
    return std::nullopt;
  if (function == Fn::Add || function == Fn::Sub)
    return function == Fn::Add ? *a + *b : *a - *b;
  bool isFixed = variablesOf(*b).empty();
  if (function == Fn::Mul)
    return isFixed || variablesOf(*a).empty() ? std::optional(*a * *b)
                                              : std::nullopt;
  auto parts = isFixed ? divide(*a, *b) : std::nullopt;
  if (!parts)
    return std::nullopt;
  return function == Fn::FloorDiv ? parts->first : parts->second;
}

std::optional<Extent>
IndexSpace::valueAt(Value tensor, const Coordinates &position, int depth) {
  Operation *op = tensor.getDefiningOp();
  if (!op || isFloat(tensor) || depth <= 0)
    return std::nullopt;
  if (std::optional<Extent> only = extentOf(tensor))
    return only;
  if (isa<IotaOp>(op))
    return position[0];
  if (auto constant = dyn_cast<ConstantOp>(op))
    return fitConstant(constant, position);
  if (isView(op))
    if (std::optional<Coordinates> source = throughView(op, position))
      return valueAt(op->getOperand(0), *source, depth - 1);
  if (auto map = dyn_cast<MapOp>(op)) {
    // A map may branch, so it counts twice.
    std::optional<Extent> value = valueOfMap(map, position, depth - 2);
    std::optional<Interval> range = value ? rangeOf(*value) : std::nullopt;
    if (range && range->fits(elementTypeOf(tensor), ranges))
      return value;
  }
  return std::nullopt;
}

bool transforms::hasDistinctTargets(ScatterOp op, const SizeRanges &ranges) {
  if (!op.getInBounds())
    return false;
  IndexSpace space(shapeOf(op.getIndices()[0]), ranges);
  return space.solve([&] {
    Coordinates known;
    for (Value index : op.getIndices())
      known.push_back(space.valueAt(index, space.getPosition()).value_or(0));
    // An index with one digit left gives that digit away.
    size_t open = space.getDigits().size();
    for (size_t round = 0; round < known.size(); ++round)
      for (Extent index : known)
        if (Variables digits = space.variablesOf(index);
            digits.size() == 1 &&
            space.slopeOf(index, digits[0]).isConstant()) {
          --open;
          for (Extent &other : known)
            other = space.substitute(other, digits[0], 0);
        }
    return open == 0;
  });
}
