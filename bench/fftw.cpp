// `undula bench` on the CPU, beside FFTW with FFTW_MEASURE.
#include <fftw3.h>

#include "benchmark.hpp"
#include "core/error.hpp"
#include "core/integers.hpp"

namespace undula::cli {
namespace {

template <class Complex, class Plan>
runtime::Work plan_with(Plan (*make)(int, const int*, int, Complex*, const int*, int, int, Complex*,
                                     const int*, int, int, int, unsigned),
                        void (*execute)(Plan), void (*destroy)(Plan), const io::Case& one,
                        DevicePointer in, DevicePointer out) {
  const std::vector<int> shape(one.shape.begin(), one.shape.end());
  const auto length = static_cast<int>(checked_product(one.shape));
  const std::shared_ptr<std::remove_pointer_t<Plan>> plan(
      make(static_cast<int>(shape.size()), shape.data(), static_cast<int>(one.batch),
           static_cast<Complex*>(in.memory), nullptr, 1, length, static_cast<Complex*>(out.memory),
           nullptr, 1, length, FFTW_FORWARD, FFTW_MEASURE),
      destroy);
  if (!plan) return {};
  return [plan, execute](void* /*stream*/) { execute(plan.get()); };
}

runtime::Work plan_fftw(const io::Case& one, DevicePointer in, DevicePointer out, int threads) {
  if (checked_product(one.shape) * one.batch > std::numeric_limits<int>::max()) return {};
  fftwf_plan_with_nthreads(threads);
  fftw_plan_with_nthreads(threads);
  return one.precision == Precision::float32
             ? plan_with(fftwf_plan_many_dft, fftwf_execute, fftwf_destroy_plan, one, in, out)
             : plan_with(fftw_plan_many_dft, fftw_execute, fftw_destroy_plan, one, in, out);
}

void run(const Settings& settings) {
  require(settings.device == "auto" || settings.device == "cpu", "FFTW runs only on the CPU");
  fftwf_init_threads();
  fftw_init_threads();
  run_benchmark(settings, Device("cpu"), {{"FFTW", plan_fftw}});
}

}  // namespace
}  // namespace undula::cli

int main(int count, char** arguments) {
  return undula::cli::run_program(count, arguments, undula::cli::run, "bench");
}
