# Makes build/python/croton importable: links to the sources, and the extension.

set(package ${CMAKE_CURRENT_BINARY_DIR}/croton)
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/croton croton/[a-z]*
     croton/*.py croton/*.pyi)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/croton/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

# The extension uses the stable ABI of Python 3.10, so any later headers will do.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
add_library(CrotonPython MODULE ${sources})
set_target_properties(CrotonPython PROPERTIES
  PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package}
  CXX_VISIBILITY_PRESET hidden)
target_compile_definitions(CrotonPython PRIVATE Py_LIMITED_API=0x030A0000)
target_compile_options(CrotonPython PRIVATE $<$<CONFIG:>:-O2>)
target_link_options(CrotonPython PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
target_link_libraries(CrotonPython PRIVATE CrotonRuntimeDriver Python3::Module)
