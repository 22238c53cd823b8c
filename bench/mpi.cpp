// Times a distributed complex transform in double precision beside FFTW's, with FFTW_MEASURE.
//   mpirun -n 16 bench_mpi 512 512 512 [transposed]
#include <fftw3-mpi.h>
#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <undula/mpi.hpp>

namespace {

void compare(const std::vector<std::int64_t>& shape, bool is_transposed) {
  const auto ranks = undula::mpi_ranks(MPI_COMM_WORLD);
  const int axes = static_cast<int>(shape.size());
  ptrdiff_t planes = 0, first = 0, rows = 0, first_row = 0;
  const ptrdiff_t room = fftw_mpi_local_size_transposed(axes, shape.data(), MPI_COMM_WORLD, &planes,
                                                        &first, &rows, &first_row);
  fftw_complex* const in = fftw_alloc_complex(room);
  fftw_complex* const out = fftw_alloc_complex(room);
  fftw_plan theirs =
      fftw_mpi_plan_dft(axes, shape.data(), in, out, MPI_COMM_WORLD, FFTW_FORWARD,
                        FFTW_MEASURE | (is_transposed ? FFTW_MPI_TRANSPOSED_OUT : 0));
  undula::distributed::Box box{std::vector<std::int64_t>(axes), shape};
  box.low[0] = first;
  box.high[0] = first + planes;
  const undula::Device cpu("cpu");
  const undula::distributed::Plan ours({.shape = shape,
                                        .precision = undula::Precision::float64,
                                        .input = box,
                                        .output = is_transposed ? std::nullopt : std::optional(box),
                                        .is_transposed = is_transposed},
                                       ranks, cpu);
  const undula::Buffer result(cpu, 32 * room);
  std::mt19937 random(ranks->rank);
  std::generate_n(&in[0][0], 2 * room,
                  [&] { return std::uniform_real_distribution(-1.0, 1.0)(random); });

  std::array<std::vector<double>, 2> seconds;
  for (int turn = 0; turn < 10; ++turn) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    turn % 2 == 0 ? ours.execute(undula::DevicePointer(in), result.pointer())
                  : fftw_execute(theirs);
    seconds.at(turn % 2).push_back(
        ranks->reduced(MPI_Wtime() - start, undula::Ranks::Reduction::most));
  }
  const auto* const found = static_cast<const double*>(result.pointer().memory);
  for (ptrdiff_t i = 0; !is_transposed && planes > 0 && i < 2 * shape.back(); ++i) {
    if (!(std::abs(found[i] - (&out[0][0])[i]) < 1e-8))
      throw std::runtime_error("the results differ");
  }
  for (auto& own : seconds) std::ranges::sort(own);
  if (ranks->rank == 0) {
    fmt::print("{} on {} ranks{}: {:.1f} ms, FFTW {:.1f} ms, {:.2f} times ours\n{}",
               fmt::join(shape, " x "), ranks->size, is_transposed ? ", transposed" : "",
               1e3 * seconds[0][2], 1e3 * seconds[1][2], seconds[1][2] / seconds[0][2],
               ours.describe());
    std::fflush(stdout);
  }
  fftw_destroy_plan(theirs);
  fftw_free(in);
  fftw_free(out);
}

}  // namespace

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  try {
    fftw_mpi_init();
    std::vector<std::int64_t> shape;
    const bool is_transposed = std::string_view(arguments[count - 1]) == "transposed";
    for (int i = 1; i < count - int{is_transposed}; ++i) shape.push_back(std::stoll(arguments[i]));
    if (shape.size() < 2) throw std::invalid_argument("give two or three lengths");
    compare(shape, is_transposed);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return MPI_Finalize();
}
