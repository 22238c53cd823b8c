// `undula bench` on the CPU, beside FFTW with FFTW_MEASURE, and beside MKL where that is installed.
#include <dlfcn.h>
#include <fftw3.h>
#ifdef UNDULA_HAS_MKL
#include <mkl_dfti.h>
#include <mkl_service.h>
#endif

#include <cstdlib>

#include "benchmark.hpp"
#include "core/error.hpp"
#include "core/integers.hpp"

namespace undula::cli {
namespace {

template <class Make, class Plan>
runtime::Work plan_with(Make make, void (*execute)(Plan), void (*destroy)(Plan),
                        const io::Case& one, const Arrays& arrays, auto... sign) {
  const std::vector<int> shape(one.shape.begin(), one.shape.end());
  const auto distance = [&](int64_t bytes, bool is_real) {
    return static_cast<int>(bytes / one.batch / real_bytes(one.precision) / (is_real ? 1 : 2));
  };
  // Converts to whichever type of number the planner takes.
  struct Array {
    void* memory;
    operator float*() const { return static_cast<float*>(memory); }
    operator double*() const { return static_cast<double*>(memory); }
    operator fftwf_complex*() const { return static_cast<fftwf_complex*>(memory); }
    operator fftw_complex*() const { return static_cast<fftw_complex*>(memory); }
  };
  const std::shared_ptr<std::remove_pointer_t<Plan>> plan(
      make(static_cast<int>(shape.size()), shape.data(), static_cast<int>(one.batch),
           Array{arrays.in.memory}, nullptr, 1, distance(one.input_bytes(), one.kind == "r2c"),
           Array{arrays.out.memory}, nullptr, 1, distance(one.output_bytes(), one.kind == "c2r"),
           sign..., FFTW_MEASURE),
      destroy);
  if (!plan) return {};
  return [plan, execute](void* /*stream*/) { execute(plan.get()); };
}

runtime::Work plan_fftw(const io::Case& one, const Arrays& arrays, int threads) {
  if (one.kind == "conv" ||
      checked_product(one.shape) * one.batch > std::numeric_limits<int>::max())
    return {};
  fftwf_plan_with_nthreads(threads);
  fftw_plan_with_nthreads(threads);
  const auto plan = [&](auto in_single, auto in_double, auto... sign) {
    return one.precision == Precision::float32
               ? plan_with(in_single, fftwf_execute, fftwf_destroy_plan, one, arrays, sign...)
               : plan_with(in_double, fftw_execute, fftw_destroy_plan, one, arrays, sign...);
  };
  if (one.kind == "r2c") return plan(fftwf_plan_many_dft_r2c, fftw_plan_many_dft_r2c);
  if (one.kind == "c2r") return plan(fftwf_plan_many_dft_c2r, fftw_plan_many_dft_c2r);
  return plan(fftwf_plan_many_dft, fftw_plan_many_dft, FFTW_FORWARD);
}

#ifdef UNDULA_HAS_MKL
runtime::Work plan_mkl(const io::Case& one, const Arrays& arrays, int threads) {
  if (one.kind == "conv") return {};
  mkl_set_num_threads_local(threads);
  const std::vector<MKL_LONG> shape(one.shape.begin(), one.shape.end());
  const MKL_LONG rank = std::ssize(shape);
  const auto precision = one.precision == Precision::float32 ? DFTI_SINGLE : DFTI_DOUBLE;
  const auto domain = one.kind == "c2c" ? DFTI_COMPLEX : DFTI_REAL;
  DFTI_DESCRIPTOR_HANDLE handle = nullptr;
  if ((rank == 1 ? DftiCreateDescriptor(&handle, precision, domain, 1, shape[0])
                 : DftiCreateDescriptor(&handle, precision, domain, rank, shape.data())) != 0) {
    return {};
  }
  const std::shared_ptr<DFTI_DESCRIPTOR> plan(handle,
                                              [](auto* held) { DftiFreeDescriptor(&held); });
  // An offset, then a stride for each axis.
  const auto lay_out = [&](DFTI_CONFIG_PARAM strides, DFTI_CONFIG_PARAM distance, bool is_half) {
    std::vector<MKL_LONG> steps(rank + 1);
    MKL_LONG step = 1;
    for (MKL_LONG d = rank; d > 0; --d) {
      steps[d] = step;
      step *= is_half && d == rank ? shape[d - 1] / 2 + 1 : shape[d - 1];
    }
    DftiSetValue(handle, strides, steps.data());
    DftiSetValue(handle, distance, step);
  };
  lay_out(DFTI_INPUT_STRIDES, DFTI_INPUT_DISTANCE, one.kind == "c2r");
  lay_out(DFTI_OUTPUT_STRIDES, DFTI_OUTPUT_DISTANCE, one.kind == "r2c");
  DftiSetValue(handle, DFTI_PLACEMENT, DFTI_NOT_INPLACE);
  DftiSetValue(handle, DFTI_NUMBER_OF_TRANSFORMS, static_cast<MKL_LONG>(one.batch));
  if (domain == DFTI_REAL) DftiSetValue(handle, DFTI_CONJUGATE_EVEN_STORAGE, DFTI_COMPLEX_COMPLEX);
  if (DftiCommitDescriptor(handle) != 0) return {};
  return [plan, arrays, compute = one.kind == "c2r" ? DftiComputeBackward : DftiComputeForward](
             void* /*stream*/) { compute(plan.get(), arrays.in.memory, arrays.out.memory); };
}
#endif

void run(const Settings& settings) {
  require(settings.device == "auto" || settings.device == "cpu", "FFTW runs only on the CPU");
  Dl_info origin{};
  dladdr(dlsym(RTLD_DEFAULT, "fftw_execute"), &origin);
  require(std::string(origin.dli_fname).contains("libfftw3"), "FFTW's functions come from {}",
          origin.dli_fname);
  fftwf_init_threads();
  fftw_init_threads();
  std::vector<Peer> peers{{"FFTW", plan_fftw}};
#ifdef UNDULA_HAS_MKL
  setenv("MKL_THREADING_LAYER", "GNU", 0);  // One pool of threads serves all three.
  peers.push_back({"MKL", plan_mkl});
#endif
  run_benchmark(settings, Device("cpu"), peers);
}

}  // namespace
}  // namespace undula::cli

int main(int count, char** arguments) {
  return undula::cli::run_program(count, arguments, undula::cli::run, "bench");
}
