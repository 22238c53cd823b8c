target_sources(undula PRIVATE c_api.cpp)
target_compile_definitions(undula PRIVATE UNDULA_VERSION="${PROJECT_VERSION}")

# They use the public interface, and export only the names that they stand in for.
function(add_drop_in name)
  add_library(${name} SHARED ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/compat)
  target_link_libraries(${name} PRIVATE undula Threads::Threads ${CMAKE_DL_LIBS})
  undula_shared_library(${name})
endfunction()

foreach(is_single 0 1)
  add_library(undula_fftw3_${is_single} OBJECT fftw/planners.cpp fftw/services.cpp)
  target_include_directories(undula_fftw3_${is_single} PRIVATE . ../include ../src)
  target_compile_definitions(undula_fftw3_${is_single} PRIVATE UNDULA_FFTW_SINGLE=${is_single})
endforeach()
add_drop_in(undula_fftw3 fftw/plan.cpp fftw/problem.cpp fftw/wisdom.cpp
            ../src/core/atomic_file.cpp)
target_include_directories(undula_fftw3 PRIVATE ../src)
target_link_libraries(undula_fftw3 PRIVATE undula_fftw3_0 undula_fftw3_1 fmt::fmt)

add_library(undula_cufft_api OBJECT cufft/api.cpp cufft/plan.cpp)
target_include_directories(undula_cufft_api PUBLIC . ../include)
add_drop_in(undula_cufft cufft/device.cpp)
target_link_libraries(undula_cufft PRIVATE undula_cufft_api)
