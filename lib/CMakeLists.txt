add_subdirectory(Pipeline)
