add_executable(example_spectrum spectrum.cpp)
target_link_libraries(example_spectrum PRIVATE undula::undula)
add_executable(example_cavity cavity.cpp)
target_link_libraries(example_cavity PRIVATE undula::undula)
