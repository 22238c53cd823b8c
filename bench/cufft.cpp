// `undula bench` on a CUDA device, beside cuFFT.
#include <cuda_runtime_api.h>
#include <cufft.h>

#include "benchmark.hpp"
#include "core/error.hpp"

namespace undula::cli {
namespace {

void check(cufftResult status) {
  if (status != CUFFT_SUCCESS)
    fail(ErrorKind::device, "cuFFT failed with status {}", static_cast<int>(status));
}

runtime::Work plan_cufft(const io::Case& one, DevicePointer in, DevicePointer out,
                         int /*threads*/) {
  const bool single = one.precision == Precision::float32;
  const std::shared_ptr<cufftHandle> plan(new cufftHandle, [](cufftHandle* handle) {
    cufftDestroy(*handle);
    delete handle;
  });
  check(cufftCreate(plan.get()));
  std::vector<long long> shape(one.shape.begin(), one.shape.end());
  size_t workspace = 0;
  if (cufftMakePlanMany64(*plan, static_cast<int>(shape.size()), shape.data(), nullptr, 1, 0,
                          nullptr, 1, 0, single ? CUFFT_C2C : CUFFT_Z2Z, one.batch,
                          &workspace) != CUFFT_SUCCESS) {
    return {};
  }
  return [=](void* stream) {
    check(cufftSetStream(*plan, static_cast<cudaStream_t>(stream)));
    check(single ? cufftExecC2C(*plan, static_cast<cufftComplex*>(in.memory),
                                static_cast<cufftComplex*>(out.memory), CUFFT_FORWARD)
                 : cufftExecZ2Z(*plan, static_cast<cufftDoubleComplex*>(in.memory),
                                static_cast<cufftDoubleComplex*>(out.memory), CUFFT_FORWARD));
  };
}

void run(const Settings& settings) {
  const Device device(settings.device == "auto" ? "cuda" : settings.device);
  require(device.info().backend == Backend::cuda, "cuFFT needs a CUDA device, not {}",
          device.info().id);
  cudaSetDevice(std::stoi(device.info().id.substr(std::string("cuda:").size())));
  run_benchmark(settings, device, {{"cuFFT", plan_cufft}});
}

}  // namespace
}  // namespace undula::cli

int main(int count, char** arguments) {
  return undula::cli::run_program(count, arguments, undula::cli::run, "bench");
}
