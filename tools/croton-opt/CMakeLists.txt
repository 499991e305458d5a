add_executable(croton-opt Main.cpp)
target_link_libraries(croton-opt PRIVATE CrotonPipeline MLIROptLib)
