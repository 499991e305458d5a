#include "Commands.h"

#include "Graph/Model.h"
#include "Import/Recording.h"
#include "Support/Files.h"
#include "Support/SideFile.h"
#include "common/Error.h"
#include "common/Messages.h"
#include "driver/Arguments.h"
#include "driver/ArrayFile.h"

namespace fs = std::filesystem;

namespace croton::tool {

/// The user named only the model, and may keep arrays of their own under the
/// name of its side file.
static void protectOtherArrays(const std::string &modelPath) {
  if (fs::exists(modelPath))
    return;
  for (const auto &[name, array] : readSideFile(modelPath))
    if (!llvm::StringRef(name).starts_with(graph::stateKeyPrefix) &&
        !llvm::StringRef(name).starts_with("constant/"))
      throw rt::Error(rt::quote(sideFileOf(modelPath)) +
                      " would be replaced, but it is not a model's side file");
}

int importCommand(const Arguments &arguments) {
  std::string source, target;
  rt::ArgumentParser parser("croton import RECORDING.json -o MODEL.mlir",
                            "Turns a recording of the Python exporter into a "
                            "model and its side file.");
  parser.addPositional("RECORDING", source);
  parser.addOption("-o", "MODEL", "the model to write", target);
  if (!parser.parse(arguments))
    return 0;
  if (fs::path(target).extension() != ".mlir")
    throw rt::UsageError("the model needs a name that ends in .mlir, not " +
                         rt::quote(target));
  protectOtherArrays(target);

  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  std::string recording = readFile(source);
  rt::NamedArrays arrays = readSideFile(source);
  auto module = importRecording(recording, arrays, context);
  if (!module)
    throw rt::Error(llvm::toString(module.takeError()));

  std::string text;
  llvm::raw_string_ostream stream(text);
  module->get().print(stream, mlir::OpPrintingFlags()
                                  .enableDebugInfo()
                                  .useLocalScope()
                                  .assumeVerified());
  StagedFile sideFile(sideFileOf(target), rt::encodeNpz(arrays));
  StagedFile model(target, text + "\n");
  sideFile.commit();
  model.commit();
  return 0;
}

} // namespace croton::tool
