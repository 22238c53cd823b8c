# Each program is `undula bench` with a peer beside it, and is built only where that peer is.
find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cufft)
  add_executable(bench_cufft cufft.cpp)
  target_link_libraries(bench_cufft PRIVATE undula_benchmark CUDA::cufft CUDA::cudart)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(FFTW IMPORTED_TARGET fftw3 fftw3f)
if(FFTW_FOUND)
  add_executable(bench_fftw fftw.cpp)
  target_link_libraries(bench_fftw PRIVATE undula_benchmark PkgConfig::FFTW fftw3_omp fftw3f_omp)
endif()
