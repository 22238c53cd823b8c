add_executable(example_spectrum spectrum.cpp)
target_link_libraries(example_spectrum PRIVATE undula::undula)
