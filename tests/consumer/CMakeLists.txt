# Another project, which knows only the installed library.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)
find_package(undula 0.1 REQUIRED)
add_executable(spectrum ../../examples/spectrum.cpp)
target_link_libraries(spectrum PRIVATE undula::undula)
