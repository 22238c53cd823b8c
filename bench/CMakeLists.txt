add_executable(bench_fdtd fdtd.cpp)
target_link_libraries(bench_fdtd PRIVATE undula_internal)

add_executable(bench_channel channel.cpp)
target_link_libraries(bench_channel PRIVATE undula_internal)

add_executable(bench_cufft_calls cufft_calls.cpp)
target_link_libraries(bench_cufft_calls PRIVATE undula undula_cufft fmt::fmt)

# Each of the others is `undula bench` with a peer beside it, and is built only where that peer is.
find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cufft)
  add_executable(bench_cufft cufft.cpp)
  target_link_libraries(bench_cufft PRIVATE undula_benchmark CUDA::cufft CUDA::cudart)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(FFTW fftw3 fftw3f)
if(FFTW_FOUND)
  add_executable(bench_cpu cpu.cpp)
  target_link_libraries(bench_cpu PRIVATE undula_benchmark fftw3_omp fftw3f_omp ${FFTW_LINK_LIBRARIES})
  target_include_directories(bench_cpu SYSTEM PRIVATE ${FFTW_INCLUDE_DIRS})
  # MKL exports FFTW's names too, so it must come after FFTW.
  find_library(MKL_LIBRARY mkl_rt HINTS ${MKL_ROOT}/lib)
  find_path(MKL_HEADERS mkl_dfti.h HINTS ${MKL_ROOT}/include PATH_SUFFIXES mkl)
  if(MKL_LIBRARY AND MKL_HEADERS)
    target_link_libraries(bench_cpu PRIVATE ${MKL_LIBRARY})
    target_include_directories(bench_cpu SYSTEM PRIVATE ${MKL_HEADERS})
    target_compile_definitions(bench_cpu PRIVATE UNDULA_HAS_MKL)
  endif()
endif()

find_package(OpenCL QUIET)
find_path(VKFFT_HEADERS vkFFT.h)
if(OpenCL_FOUND AND VKFFT_HEADERS)
  add_executable(bench_vkfft vkfft.cpp)
  target_link_libraries(bench_vkfft PRIVATE undula_benchmark OpenCL::OpenCL)
  target_include_directories(bench_vkfft SYSTEM PRIVATE ${VKFFT_HEADERS})
  target_compile_options(bench_vkfft PRIVATE -O0 -w)  # Its planner is 30,000 lines of header.
endif()

find_library(FFTW_MPI fftw3_mpi)
find_path(FFTW_MPI_HEADERS fftw3-mpi.h)
if(TARGET undula_mpi AND FFTW_FOUND AND FFTW_MPI AND FFTW_MPI_HEADERS)
  find_package(MPI REQUIRED COMPONENTS C)
  add_executable(bench_mpi mpi.cpp)
  target_link_libraries(bench_mpi PRIVATE undula undula_mpi MPI::MPI_C fmt::fmt ${FFTW_MPI} ${FFTW_LINK_LIBRARIES})
endif()
