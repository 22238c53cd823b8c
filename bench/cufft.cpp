// `undula bench` on a CUDA device, beside cuFFT.
#include <cuda_runtime_api.h>
#include <cufftXt.h>

#include "benchmark.hpp"
#include "core/error.hpp"

namespace undula::cli {
namespace {

void check(cufftResult status) {
  if (status != CUFFT_SUCCESS)
    fail(ErrorKind::device, "cuFFT failed with status {}", static_cast<int>(status));
}

cudaDataType type_of(Precision precision, bool is_real) {
  if (precision == Precision::float32) return is_real ? CUDA_R_32F : CUDA_C_32F;
  return is_real ? CUDA_R_64F : CUDA_C_64F;
}

runtime::Work plan_cufft(const io::Case& one, const Arrays& arrays, const Device& device) {
  const std::shared_ptr<cufftHandle> plan(new cufftHandle, [](cufftHandle* handle) {
    cufftDestroy(*handle);
    delete handle;
  });
  check(cufftCreate(plan.get()));
  std::vector<long long> shape(one.shape.begin(), one.shape.end());
  size_t workspace = 0;
  if (cufftXtMakePlanMany(*plan, static_cast<int>(shape.size()), shape.data(), nullptr, 1, 0,
                          type_of(one.precision, one.kind == "r2c"), nullptr, 1, 0,
                          type_of(one.precision, one.kind == "c2r"), one.batch, &workspace,
                          type_of(one.precision, false)) != CUFFT_SUCCESS) {
    return {};
  }
  const int direction = one.kind == "c2r" ? CUFFT_INVERSE : CUFFT_FORWARD;
  std::optional<fft::Plan> multiply;
  if (one.kind == "conv") multiply = multiplication(one, device);
  return [=, in = arrays.in, out = arrays.out](void* stream) {
    check(cufftSetStream(*plan, static_cast<cudaStream_t>(stream)));
    check(cufftXtExec(*plan, in.memory, out.memory, direction));
    if (!multiply) return;
    multiply->execute(out, out, Stream::borrow(stream), {.input_multiplier = arrays.spectrum});
    check(cufftXtExec(*plan, out.memory, out.memory, CUFFT_INVERSE));
  };
}

void run(const Settings& settings) {
  const Device device(settings.device == "auto" ? "cuda" : settings.device);
  require(device.info().backend == Backend::cuda, "cuFFT needs a CUDA device, not {}",
          device.info().id);
  cudaSetDevice(std::stoi(device.info().id.substr(std::string("cuda:").size())));
  const auto plan = [&](const io::Case& one, const Arrays& arrays, int /*threads*/) {
    return plan_cufft(one, arrays, device);
  };
  run_benchmark(settings, device, {{"cuFFT", plan}});
}

}  // namespace
}  // namespace undula::cli

int main(int count, char** arguments) {
  return undula::cli::run_program(count, arguments, undula::cli::run, "bench");
}
