// mlir-opt with Croton's dialects and passes.
#include "Pipeline/Pipeline.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  croton::registerDialects(registry);
  croton::registerPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Croton's pass driver\n", registry));
}
