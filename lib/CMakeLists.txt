add_subdirectory(Support)
add_subdirectory(Pipeline)
