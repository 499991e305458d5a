add_subdirectory(Common)
add_subdirectory(Graph)
add_subdirectory(Plan)
