find_package(GTest REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(FFTWL REQUIRED IMPORTED_TARGET fftw3l)
include(GoogleTest)

add_executable(undula_tests
  accuracy_test.cpp
  c_api_test.cpp
  cache_test.cpp
  ../compat/c_api.cpp
  channel_test.cpp
  codegen_test.cpp
  distributed_test.cpp
  endurance_test.cpp
  execution_test.cpp
  fdtd_circuits_test.cpp
  fdtd_physics_test.cpp
  fdtd_runs_test.cpp
  fdtd_schedules_test.cpp
  main.cpp
  plan_test.cpp
  schedules_test.cpp
  signal_test.cpp
  support/busy_scenes.cpp
  support/emulator.cpp
  support/exact.cpp
  support/fixtures.cpp
  support/interpreter.cpp
  support/plans.cpp
  support/reference.cpp
  support/scenes.cpp
  support/threads_as_ranks.cpp)
target_include_directories(undula_tests PRIVATE .)
target_compile_definitions(undula_tests PRIVATE UNDULA_VERSION="${PROJECT_VERSION}")
target_link_libraries(undula_tests PRIVATE undula_internal GTest::gmock PkgConfig::FFTWL)
undula_compile_by_folder(undula_tests)
set_source_files_properties(fdtd_circuits_test.cpp fdtd_physics_test.cpp fdtd_runs_test.cpp
                            fdtd_schedules_test.cpp PROPERTIES UNITY_GROUP fdtd)
set_source_files_properties(channel_test.cpp codegen_test.cpp signal_test.cpp support/busy_scenes.cpp
                            support/scenes.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
gtest_discover_tests(undula_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

add_test(NAME Example.FindsItsTone COMMAND example_spectrum)
set_tests_properties(Example.FindsItsTone PROPERTIES PASS_REGULAR_EXPRESSION "in bin 50,"
                     ENVIRONMENT UNDULA_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
add_test(NAME Example.FindsItsMode COMMAND example_cavity)
set_tests_properties(Example.FindsItsMode PROPERTIES PASS_REGULAR_EXPRESSION "at 3.90 GHz"
                     ENVIRONMENT UNDULA_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)

add_library(undula_cufft_on_host MODULE support/cufft_on_host.cpp)
target_link_libraries(undula_cufft_on_host PRIVATE undula_cufft_api undula)

if(UNDULA_BUILD_FORMATS)
  add_executable(undula_fuzz fuzz/readers.cpp ../compat/fftw/wisdom.cpp)
  target_include_directories(undula_fuzz PRIVATE ../compat)
  target_link_libraries(undula_fuzz PRIVATE undula_formats)
  file(GLOB folders fuzz/inputs/*)
  foreach(folder ${folders})
    cmake_path(GET folder FILENAME format)
    add_test(NAME Reader.SurvivesWhatFuzzingFound/${format} COMMAND undula_fuzz ${folder})
    set_tests_properties(Reader.SurvivesWhatFuzzingFound/${format} PROPERTIES
                         ENVIRONMENT UNDULA_FUZZ_FORMAT=${format} TIMEOUT 60)
  endforeach()
endif()
if(UNDULA_FUZZ)
  target_compile_definitions(undula_fuzz PRIVATE UNDULA_FUZZ)
  target_link_options(undula_fuzz PRIVATE -fsanitize=fuzzer)
  target_compile_options(undula_codelets PRIVATE -fno-sanitize=all)
endif()
