croton_compiler_library(CrotonPipeline
  CrotonEmit
  CrotonInterpreter
  CrotonLowering
  CrotonPlanning
  CrotonTransforms
  MLIRTransforms)
