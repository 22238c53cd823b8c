find_package(CLI11 REQUIRED)

# The benchmarks in bench/ share this part.
add_library(undula_benchmark STATIC benchmark.cpp command_line.cpp)
target_include_directories(undula_benchmark PUBLIC .)
target_link_libraries(undula_benchmark PUBLIC undula_internal PRIVATE CLI11::CLI11)
target_compile_definitions(undula_benchmark PRIVATE UNDULA_VERSION="${PROJECT_VERSION}")

add_executable(undula_command main.cpp channel_command.cpp commands.cpp fdtd_command.cpp
               fft_command.cpp radar_command.cpp streaming.cpp)
target_link_libraries(undula_command PRIVATE undula_benchmark undula_formats)
set_target_properties(undula_command PROPERTIES OUTPUT_NAME undula)
undula_compile_by_folder(undula_command)
install(TARGETS undula_command)
