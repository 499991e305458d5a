# A user's project with several generated folders.
cmake_minimum_required(VERSION 3.25)
project(Application LANGUAGES C CXX)

add_subdirectory(tagger)
add_subdirectory(counter)
add_subdirectory(layer)

add_executable(with_libraries c_api.c)
target_link_libraries(with_libraries PRIVATE tagger_model counter_model)

add_executable(with_sources c_api.c tagger/model.cpp counter/model.cpp)
target_link_libraries(with_sources PRIVATE CrotonCpu)
target_link_options(with_sources PRIVATE -fsanitize=address)
