add_subdirectory(Common)
add_subdirectory(Graph)
