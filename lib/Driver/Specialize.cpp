#include "Driver/Specialize.h"

#include "Common/Locations.h"
#include "Graph/Model.h"
#include "common/Messages.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace croton::driver {

using Range = rt::SizeOptions::Range;

Range getRangeOf(func::FuncOp function, StringRef size) {
  auto bounds = function->getAttrOfType<DictionaryAttr>(graph::boundsAttrName);
  auto attr = bounds ? bounds.getAs<ExtentsAttr>(size) : nullptr;
  if (!attr)
    return {0, Extent::limit};
  ArrayRef<Extent> ends = attr.getValue();
  return {ends[0].getOffset(),
          ends.size() > 1 ? ends[1].getOffset() : Extent::limit};
}

namespace {

std::string describe(Range range) {
  if (range.max == Extent::limit)
    return "at least " + std::to_string(range.min);
  return std::to_string(range.min) +
         (range.min == range.max ? "" : ".." + std::to_string(range.max));
}

class Specializer {
public:
  explicit Specializer(func::FuncOp function) : function(function) {
    for (const graph::BoundSize &size : graph::getBoundSizes(function))
      ranges[size.name.str()] = getRangeOf(function, size.name);
  }

  void narrow(const std::string &size, Range range, const std::string &option) {
    auto found = ranges.find(size);
    if (found == ranges.end())
      throwUnknown(option, "size", size,
                   llvm::to_vector(llvm::make_first_range(ranges)));
    Range &known = found->second;
    if (range.min > known.max || range.max < known.min)
      rt::throwError("", option + " makes the size " + rt::quote(size) + " " +
                             describe(range) + ", but it must be " +
                             describe(known));
    known = {std::max(known.min, range.min), std::min(known.max, range.max)};
  }

  void takeSizesFrom(const std::string &input, ArrayRef<int64_t> shape) {
    for (auto [axis, size] : llvm::zip(graph::shapeOf(find(input)), shape))
      if (std::optional<StringRef> name = axis.getSymbol())
        narrow(name->str(), {size, size}, "--shape " + input);
  }

  /// Axes that are constants or expressions fix no size, but must agree.
  void checkShape(const std::string &input, ArrayRef<int64_t> shape) {
    Value argument = find(input);
    auto agrees = [&](Extent axis, int64_t size) {
      return substitute(axis) == size;
    };
    if (!llvm::equal(graph::shapeOf(argument), shape, agrees))
      rt::throwError(sourceLineOf(argument.getLoc()),
                     "--shape makes input " + rt::quote(input) + " " +
                         rt::formatShape(shape.data(), shape.size()) +
                         ", but the model expects " +
                         graph::typeOf(argument).str());
  }

  void apply() {
    graph::replaceExtents(function,
                          [&](Extent extent) { return substitute(extent); });
    // An input whose value is a fixed size keeps it, so that a run checks it.
    MLIRContext *context = function.getContext();
    NamedAttrList bounds;
    for (const graph::BoundSize &size : graph::getBoundSizes(function)) {
      Range range = ranges.at(size.name.str());
      Shape ends = {range.min};
      if (range.max != Extent::limit)
        ends.push_back(range.max);
      bounds.set(size.name, ExtentsAttr::get(context, ends));
    }
    function->setAttr(graph::boundsAttrName, bounds.getDictionary(context));
  }

private:
  [[noreturn]] static void throwUnknown(const std::string &option,
                                        const char *kind,
                                        const std::string &name,
                                        ArrayRef<std::string> known) {
    rt::throwError(
        "",
        option + ": the model has no " + kind + " " + rt::quote(name) +
            "; it has " +
            (known.empty() ? "none" : rt::quote(llvm::join(known, "`, `"))));
  }

  Value find(const std::string &input) {
    SmallVector<std::string> names;
    for (unsigned k : llvm::seq(function.getNumArguments()))
      if (!graph::isState(function, k) &&
          names.emplace_back(graph::getArgumentName(function, k)) == input)
        return function.getArgument(k);
    throwUnknown("--shape", "input", input, names);
  }

  Extent substitute(Extent extent) const {
    return extent.substitute([&](StringRef name) -> std::optional<Extent> {
      auto found = ranges.find(name.str());
      if (found == ranges.end() || found->second.min != found->second.max)
        return std::nullopt;
      return found->second.min;
    });
  }

  func::FuncOp function;
  std::map<std::string, Range> ranges;
};

} // namespace

void specialize(func::FuncOp function, const rt::SizeOptions &options) {
  Specializer specializer(function);
  for (const auto &[size, range] : options.dims)
    specializer.narrow(size, range, "--dim");
  for (const auto &[input, shape] : options.shapes)
    specializer.takeSizesFrom(input, shape);
  for (const auto &[input, shape] : options.shapes)
    specializer.checkShape(input, shape);
  specializer.apply();
}

} // namespace croton::driver
