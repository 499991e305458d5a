#include "Graph/Model.h"
#include "Interpreter/Arrays.h"
#include "Interpreter/Interpreter.h"
#include "Interpreter/Passes.h"
#include "Interpreter/RandomInputs.h"

namespace croton {
#define GEN_PASS_DEF_INTERPRET
#include "Interpreter/Passes.h.inc"
} // namespace croton

using namespace croton;
using namespace croton::interpreter;
using namespace mlir;

static void runAndPrint(func::FuncOp function, Sizes sizes, const Draw &draw) {
  for (graph::BoundSize size : graph::getBoundSizes(function))
    sizes.try_emplace(size.name, 2);
  std::vector<rt::Array> arguments = randomArguments(function, sizes, draw);
  for (auto [index, argument] : llvm::enumerate(arguments))
    if (auto given = function.getArgAttrOfType<DenseElementsAttr>(
            index, "interpreter.value");
        given && toElementType(given.getElementType()))
      argument = toArray(given);

  llvm::outs() << "@" << function.getName() << "\n";
  auto results =
      interpret(function, arguments, randomStoredArrays(function, draw));
  if (!results) {
    llvm::outs() << llvm::toString(results.takeError()) << "\n";
    return;
  }
  for (auto [index, result] : llvm::enumerate(*results))
    llvm::outs() << graph::getResultName(function, index) << ": "
                 << format(result) << "\n";
}

namespace {
struct InterpretPass : croton::impl::InterpretBase<InterpretPass> {
  using InterpretBase::InterpretBase;

  void runOnOperation() override {
    Sizes given;
    for (StringRef size : sizes) {
      auto [name, digits] = size.split('=');
      if (digits.getAsInteger(10, given[name])) {
        emitError(getOperation().getLoc())
            << "expected a size such as T=3, not '" << size << "'";
        return signalPassFailure();
      }
    }
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!function.isExternal())
        runAndPrint(function, given, Draw{seed});
    llvm::outs().flush();
    markAllAnalysesPreserved();
  }
};
} // namespace
