// The order of the passes.
#include "Pipeline/Pipeline.h"

#include "Graph/Model.h"
#include "Interpreter/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace croton;

void croton::registerDialects(DialectRegistry &registry) {
  registry.insert<func::FuncDialect, ExtentDialect, graph::GraphDialect>();
}

void croton::registerPasses() {
  registerCSEPass();
  registerInterpreterPasses();
}
