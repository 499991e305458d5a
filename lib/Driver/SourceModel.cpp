#include "Driver/SourceModel.h"

#include "Driver/Specialize.h"
#include "Graph/Model.h"
#include "Support/Files.h"
#include "Support/SideFile.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;

namespace croton::driver {

SourceModel::SourceModel(const ModelOptions &options)
    : context(MLIRContext::Threading::DISABLED),
      diagnostics(context, options.path) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.loadAllAvailableDialects();

  module = parseSourceString<ModuleOp>(
      readFile(options.path), &context,
      std::filesystem::path(options.path).filename().native());
  diagnostics.check(success(static_cast<bool>(module)));
  FailureOr<func::FuncOp> found = graph::getModelFunction(*module);
  diagnostics.check(found);
  function = *found;
  diagnostics.check(graph::verifyModel(function));

  if (!options.sizes.shapes.empty() || !options.sizes.dims.empty()) {
    specialize(function, options.sizes);
    diagnostics.check(verify(*module));
  }
  arrays = readSideFile(options.path);
}

GeneratedModel SourceModel::compile(const CompileOptions &options) {
  function = nullptr;
  FailureOr<GeneratedModel> generated = compileModel(*module, arrays, options);
  diagnostics.check(generated);
  return std::move(*generated);
}

} // namespace croton::driver
