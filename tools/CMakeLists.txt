add_subdirectory(croton-opt)
