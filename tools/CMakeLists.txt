add_subdirectory(croton)
add_subdirectory(croton-opt)
