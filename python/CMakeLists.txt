find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS module.cpp arrays.cpp channel.cpp distributed.cpp
                    fdtd.cpp
                    signal.cpp)
target_link_libraries(_core PRIVATE undula_formats)
target_compile_definitions(_core PRIVATE UNDULA_VERSION="${PROJECT_VERSION}")
install(TARGETS _core LIBRARY DESTINATION undula COMPONENT python EXCLUDE_FROM_ALL)

install(TARGETS undula_command DESTINATION undula/bin COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS undula undula_fftw3 undula_cufft
        LIBRARY DESTINATION undula/lib COMPONENT python EXCLUDE_FROM_ALL NAMELINK_SKIP)
if(TARGET undula_mpi)
  add_dependencies(_core undula_mpi)
  install(TARGETS undula_mpi LIBRARY DESTINATION undula/lib COMPONENT python EXCLUDE_FROM_ALL NAMELINK_SKIP)
endif()
install(DIRECTORY ../include DESTINATION undula COMPONENT python EXCLUDE_FROM_ALL)
if(SKBUILD)
  # Another machine, or a package that Python has loaded, may have an older C++ library than ours.
  foreach(target _core undula_command undula undula_fftw3 undula_cufft undula_mpi)
    if(TARGET ${target})
      target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--exclude-libs,libstdc++.a)
    endif()
  endforeach()
  install(PROGRAMS launcher DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME undula COMPONENT python EXCLUDE_FROM_ALL)
endif()
