file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(croton ${sources})
target_link_libraries(croton PRIVATE CrotonDriver CrotonImport CrotonSupport)
croton_link_llvm_statically(croton)
target_compile_definitions(croton PRIVATE CROTON_VERSION="${PROJECT_VERSION}")
# The models that the tool builds link this.
add_dependencies(croton CrotonOneDnn)
