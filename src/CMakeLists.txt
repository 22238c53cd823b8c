# The code generator and the symbolic mathematics, which the build itself runs.
add_library(undula_symbolic OBJECT
  core/atomic_file.cpp
  core/integers.cpp
  core/roots.cpp
  codegen/arithmetic.cpp
  codegen/builder.cpp
  codegen/ir.cpp
  codegen/print_cuda.cpp
  codegen/print_highway.cpp
  codegen/print_lanes.cpp
  codegen/print_opencl.cpp
  codegen/print_serial.cpp
  codegen/printer.cpp
  codegen/simplify_integers.cpp
  codegen/simplify_reals.cpp
  fft/cpu/codelets.cpp
  fft/math/butterfly.cpp
  fft/math/twiddle.cpp)
target_include_directories(undula_symbolic PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(undula_symbolic PUBLIC fmt::fmt)

add_executable(generate_codelets fft/cpu/generate_codelets.cpp)
target_link_libraries(generate_codelets PRIVATE undula_symbolic)
set_target_properties(generate_codelets PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# One file for each of kVariants in fft/cpu/codelets.hpp, and one of turning codelets.
set(codelets)
foreach(variant RANGE 6)
  set(file ${CMAKE_CURRENT_BINARY_DIR}/codelets_${variant}.cpp)
  add_custom_command(OUTPUT ${file} COMMAND generate_codelets ${variant} ${file}
                     DEPENDS generate_codelets VERBATIM)
  list(APPEND codelets ${file})
endforeach()
add_library(undula_codelets OBJECT ${codelets})
target_include_directories(undula_codelets PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(undula_codelets PRIVATE hwy::hwy)
# They are straight lines of code, already in a good order, which more optimising only slows.
target_compile_options(undula_codelets PRIVATE -O1 -g0 -w)
# Without this GCC leaves out vzeroupper, and the caller's SSE code then runs at half its speed.
target_compile_options(undula_codelets PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fexpensive-optimizations>)
if(CMAKE_CXX_FLAGS MATCHES "sanitize=address" AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Only what they read and write is checked. With more, each file takes minutes to compile.
  target_compile_options(undula_codelets PRIVATE -fno-sanitize=undefined --param=asan-stack=0
                         -fno-sanitize-address-use-after-scope --param=asan-instrumentation-with-call-threshold=0)
endif()
set_source_files_properties(${file} PROPERTIES COMPILE_OPTIONS -O2)  # These have loops to unroll.

# The same for the applications.
add_library(undula_kernels OBJECT
  channel/math/fading.cpp
  channel/math/phasor.cpp
  channel/math/rays.cpp
  channel/math/response.cpp
  channel/math/sinr.cpp
  channel/math/tap_sum.cpp
  fdtd/cpu/rows.cpp
  fdtd/math/in_memory.cpp
  fdtd/math/portable.cpp
  fdtd/math/yee.cpp
  runtime/portable.cpp
  runtime/team.cpp
  signal/math/kernels.cpp)
target_link_libraries(undula_kernels PUBLIC undula_symbolic)
add_executable(generate_kernels generate_kernels.cpp)
target_link_libraries(generate_kernels PRIVATE undula_kernels undula_symbolic)
set_target_properties(generate_kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
foreach(part fdtd_rows fdtd_portable channel_response channel_sinr channel_fading signal)
  set(file ${CMAKE_CURRENT_BINARY_DIR}/${part}.cpp)
  add_custom_command(OUTPUT ${file} COMMAND generate_kernels ${part} ${file} DEPENDS generate_kernels VERBATIM)
  target_sources(undula_codelets PRIVATE ${file})
  set_source_files_properties(${file} PROPERTIES COMPILE_OPTIONS "-O2;-fno-math-errno;-fno-trapping-math")
endforeach()

add_library(undula_objects OBJECT
  core/jobs.cpp
  core/results.cpp
  core/units.cpp
  runtime/buffers.cpp
  runtime/cpu/describe.cpp
  runtime/cpu/host_driver.cpp
  runtime/cpu/threads.cpp
  runtime/cuda/compiler.cpp
  runtime/cuda/driver.cpp
  runtime/disk_cache.cpp
  runtime/driver.cpp
  runtime/exchange.cpp
  runtime/handles.cpp
  runtime/opencl/driver.cpp
  runtime/portable_function.cpp
  runtime/ranks.cpp
  runtime/registry.cpp
  runtime/team_function.cpp
  runtime/visit.cpp
  tune/floor.cpp
  tune/model.cpp
  tune/store.cpp
  tune/timing.cpp
  fft/calibrate.cpp
  fft/device_plan.cpp
  fft/cpu/cost.cpp
  fft/cpu/mover.cpp
  fft/cpu/multiplier.cpp
  fft/cpu/pass.cpp
  fft/cpu/schedule.cpp
  fft/cpu/stages.cpp
  fft/cpu/target.cpp
  fft/cpu/tile_kernels.cpp
  fft/cpu/untangling.cpp
  fft/gpu/cost.cpp
  fft/gpu/hooks.cpp
  fft/gpu/kernel.cpp
  fft/gpu/parameters.cpp
  fft/gpu/pass.cpp
  fft/gpu/pipeline.cpp
  fft/gpu/ragged.cpp
  fft/gpu/schedule.cpp
  fft/gpu/search.cpp
  fft/gpu/shared_layout.cpp
  fft/gpu/target.cpp
  fft/gpu/tile.cpp
  fft/host_arrays.cpp
  fft/measure.cpp
  fft/plan.cpp
  fft/planner.cpp
  fft/port.cpp
  fft/problem.cpp
  fft/program.cpp
  fft/radices.cpp
  fft/ragged.cpp
  fft/saved_plans.cpp
  fft/solvers/bluestein.cpp
  fft/solvers/chunks.cpp
  fft/solvers/four_step.cpp
  fft/solvers/pipeline.cpp
  fft/solvers/rader.cpp
  fft/solvers/real.cpp
  fft/solvers/real_to_real.cpp
  fft/solvers/row_column.cpp
  fft/solvers/two_passes.cpp
  fft/solvers/unfused.cpp
  fft/tables.cpp
  fft/target.cpp
  fft/transform.cpp
  signal/arrays.cpp
  signal/blocking.cpp
  signal/cfar.cpp
  signal/chain.cpp
  signal/convolution.cpp
  signal/fused_filter.cpp
  signal/gatherer.cpp
  signal/map_maker.cpp
  signal/pulse_compressor.cpp
  signal/spectra.cpp
  signal/staged_filter.cpp
  signal/stream.cpp
  signal/thresholds.cpp
  signal/windows.cpp
  channel/antennas.cpp
  channel/clusters.cpp
  channel/delay_check.cpp
  channel/direct_sum.cpp
  channel/drop.cpp
  channel/fading.cpp
  channel/frequencies.cpp
  channel/generator.cpp
  channel/grid_transform.cpp
  channel/matrices.cpp
  channel/network.cpp
  channel/network_links.cpp
  channel/normalizer.cpp
  channel/profiles.cpp
  channel/propagation.cpp
  channel/ray_generator.cpp
  channel/response_plan.cpp
  channel/simulate.cpp
  channel/sinr_plan.cpp
  channel/tap_generator.cpp
  channel/teams.cpp
  distributed/launch.cpp
  distributed/one_host.cpp
  distributed/plan.cpp
  distributed/route.cpp
  distributed/transfer.cpp
  fdtd/archive.cpp
  fdtd/automatic_mesh.cpp
  fdtd/batch.cpp
  fdtd/checkpoint.cpp
  fdtd/coefficients.cpp
  fdtd/cpu/chunk_table.cpp
  fdtd/cpu/stepper.cpp
  fdtd/currents.cpp
  fdtd/digest.cpp
  fdtd/energy.cpp
  fdtd/far_field.cpp
  fdtd/feeder.cpp
  fdtd/ghosts.cpp
  fdtd/gpu/march.cpp
  fdtd/gpu/parameters.cpp
  fdtd/gpu/plain.cpp
  fdtd/gpu/schedule.cpp
  fdtd/gpu/stepper.cpp
  fdtd/gpu/tiling.cpp
  fdtd/grid.cpp
  fdtd/halos.cpp
  fdtd/lattice.cpp
  fdtd/lines.cpp
  fdtd/materials.cpp
  fdtd/meshing.cpp
  fdtd/model.cpp
  fdtd/output.cpp
  fdtd/plane_wave.cpp
  fdtd/ports.cpp
  fdtd/raster.cpp
  fdtd/recorder.cpp
  fdtd/requests.cpp
  fdtd/run.cpp
  fdtd/scattering.cpp
  fdtd/simulation.cpp
  fdtd/slab.cpp
  fdtd/slices.cpp
  fdtd/solids.cpp
  fdtd/stepper.cpp
  fdtd/subpixel.cpp
  fdtd/surface.cpp
  fdtd/taps.cpp
  fdtd/thin_parts.cpp
  fdtd/voxels.cpp
  fdtd/waveform.cpp)
target_link_libraries(undula_objects PUBLIC
  undula_symbolic hwy::hwy nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX Threads::Threads
  ${CMAKE_DL_LIBS})
target_link_libraries(undula_objects PRIVATE Eigen3::Eigen)
# Highway includes these again for each instruction set.
set_source_files_properties(fft/cpu/tile_kernels.cpp runtime/cpu/describe.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Everything, with its insides in view, for the command, the tests and the benchmarks.
add_library(undula_internal STATIC
  io/cases.cpp io/csv.cpp io/input_file.cpp io/npy.cpp io/npy_header.cpp io/numbers.cpp
  io/recording.cpp)
target_link_libraries(undula_internal PUBLIC undula_objects undula_symbolic PRIVATE undula_kernels undula_codelets)
undula_compile_by_folder(undula_symbolic undula_kernels undula_objects undula_internal)

if(UNDULA_BUILD_FORMATS)
  find_package(HDF5 REQUIRED COMPONENTS C HL)
  find_package(PNG REQUIRED)
  find_package(tomlplusplus REQUIRED)
  add_library(undula_formats STATIC
    io/canvas.cpp
    io/field_pictures.cpp
    io/gprmax/commands.cpp
    io/gprmax/files.cpp
    io/gprmax/geometry.cpp
    io/gprmax/model.cpp
    io/gprmax/waveforms.cpp
    io/hdf5.cpp
    io/network_files.cpp
    io/plot.cpp
    io/png.cpp
    io/power_picture.cpp
    io/radar_file.cpp
    io/recordings/binary.cpp
    io/recordings/columns.cpp
    io/recordings/formats.cpp
    io/recordings/image.cpp
    io/recordings/sigmf.cpp
    io/recordings/table.cpp
    io/recordings/wav.cpp
    io/result_files.cpp
    io/scenario_file.cpp
    io/scene_file.cpp
    io/scene_values.cpp
    io/stl.cpp
    io/toml_value.cpp
    io/touchstone.cpp
    io/vtk.cpp
    io/xdmf.cpp)
  target_link_libraries(undula_formats PUBLIC undula_internal
                        PRIVATE PNG::PNG tomlplusplus::tomlplusplus hdf5::hdf5_hl hdf5::hdf5)
  undula_compile_by_folder(undula_formats)
  find_library(SNDFILE sndfile)
  find_path(SNDFILE_HEADERS sndfile.h)
  if(SNDFILE AND SNDFILE_HEADERS)
    target_link_libraries(undula_formats PRIVATE ${SNDFILE})
    target_include_directories(undula_formats PRIVATE ${SNDFILE_HEADERS})
    target_compile_definitions(undula_formats PRIVATE UNDULA_HAS_SNDFILE)
  endif()
endif()

add_library(undula SHARED)
add_library(undula::undula ALIAS undula)
target_link_libraries(undula PRIVATE undula_objects undula_symbolic undula_kernels undula_codelets)
target_include_directories(undula PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(undula PUBLIC cxx_std_23)
undula_shared_library(undula)

set_source_files_properties(distributed/launch.cpp PROPERTIES COMPILE_DEFINITIONS
  "UNDULA_MPI_SONAME=\"libundula_mpi.so.${UNDULA_SOVERSION}\";UNDULA_LIBRARY_FOLDER=\"${CMAKE_INSTALL_LIBDIR}\"")
# Debian's openmpi-bin brings an mpicc without headers, on which FindMPI stops the whole build.
find_program(UNDULA_MPICC mpicc NO_CACHE)
if(UNDULA_MPICC AND NOT MPI_C_COMPILER)
  execute_process(COMMAND ${UNDULA_MPICC} -E -include mpi.h -x c /dev/null
                  RESULT_VARIABLE lacks_headers OUTPUT_QUIET ERROR_QUIET)
endif()
if(UNDULA_BUILD_MPI AND NOT lacks_headers)
  find_package(MPI COMPONENTS C)
endif()
if(MPI_FOUND)
  add_library(undula_mpi SHARED distributed/mpi_ranks.cpp)
  target_include_directories(undula_mpi PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(undula_mpi PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(undula_mpi PRIVATE MPI::MPI_C)
  undula_shared_library(undula_mpi)
endif()
