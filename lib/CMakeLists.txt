add_subdirectory(Support)
add_subdirectory(Interpreter)
add_subdirectory(Import)
add_subdirectory(Pipeline)
