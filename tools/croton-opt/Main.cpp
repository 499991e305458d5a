// mlir-opt with Croton's dialects and passes.
#include "Interpreter/Check.h"
#include "Pipeline/Pipeline.h"

#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

int main(int argc, char **argv) {
  llvm::InitLLVM initLlvm(argc, argv);
  llvm::cl::opt<bool> check(
      "croton-check",
      llvm::cl::desc("Interpret the graph before and after each pass, and fail "
                     "if the results differ"));
  mlir::DialectRegistry registry;
  croton::registerDialects(registry);
  croton::registerPasses();
  auto [inputPath, outputPath] = mlir::registerAndParseCLIOptions(
      argc, argv, "Croton's pass driver\n", registry);

  auto config = mlir::MlirOptMainConfig::createFromCLOptions();
  config.setPassPipelineSetupFn(
      [&check, given = config](mlir::PassManager &manager) {
        if (check)
          croton::interpreter::addCheck(manager);
        return given.setupPassPipeline(manager);
      });

  std::string error;
  auto input = mlir::openInputFile(inputPath, &error);
  auto output = input ? mlir::openOutputFile(outputPath, &error) : nullptr;
  if (!output) {
    llvm::errs() << error << "\n";
    return EXIT_FAILURE;
  }
  if (mlir::MlirOptMain(output->os(), std::move(input), registry, config)
          .failed())
    return EXIT_FAILURE;
  output->keep();
  return EXIT_SUCCESS;
}
