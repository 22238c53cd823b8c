// `undula bench` on an OpenCL device, beside VkFFT.
#define CL_TARGET_OPENCL_VERSION 120
#define VKFFT_BACKEND 3
#include <vkFFT.h>

#include "benchmark.hpp"
#include "core/error.hpp"

namespace undula::cli {
namespace {

// VkFFT keeps pointers to all of these.
struct Application {
  cl_context context = nullptr;
  cl_device_id device = nullptr;
  cl_platform_id platform = nullptr;
  cl_mem in = nullptr, out = nullptr;
  uint64_t in_bytes = 0, out_bytes = 0;
  VkFFTApplication plan{};
};

// Only complex transforms, since its real ones need padded rows.
runtime::Work plan_vkfft(const io::Case& one, const Arrays& arrays, const Device& device) {
  if (one.kind != "c2c" || one.shape.size() > 3) return {};
  const std::shared_ptr<Application> app(new Application, [](Application* held) {
    deleteVkFFT(&held->plan);
    delete held;
  });
  app->context = static_cast<cl_context>(device.native_context());
  clGetContextInfo(app->context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &app->device, nullptr);
  clGetDeviceInfo(app->device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &app->platform, nullptr);
  app->in = static_cast<cl_mem>(arrays.in.memory);
  app->out = static_cast<cl_mem>(arrays.out.memory);
  app->in_bytes = one.input_bytes();
  app->out_bytes = one.output_bytes();
  VkFFTConfiguration settings{};
  settings.FFTdim = one.shape.size();
  std::copy(one.shape.rbegin(), one.shape.rend(), settings.size);
  settings.numberBatches = one.batch;
  settings.doublePrecision = one.precision == Precision::float64 ? 1 : 0;
  settings.makeForwardPlanOnly = 1;
  settings.platform = &app->platform;
  settings.device = &app->device;
  settings.context = &app->context;
  settings.isInputFormatted = 1;
  settings.inputBuffer = &app->in;
  settings.inputBufferSize = &app->in_bytes;
  settings.buffer = &app->out;
  settings.bufferSize = &app->out_bytes;
  if (initializeVkFFT(&app->plan, settings) != VKFFT_SUCCESS) return {};
  const runtime::Work work = [app, &device](void* stream) {
    auto* queue = static_cast<cl_command_queue>(stream != nullptr ? stream : device.driver().default_stream());
    VkFFTLaunchParams launch{};
    launch.commandQueue = &queue;
    if (VkFFTAppend(&app->plan, -1, &launch) != VKFFT_SUCCESS) fail(ErrorKind::device, "VkFFT failed");
  };
  try {
    work(nullptr);
  } catch (const Error&) {
    return {};
  }
  return work;
}

void run(const Settings& settings) {
  const Device device(settings.device == "auto" ? "opencl" : settings.device);
  require(device.info().backend == Backend::opencl, "VkFFT is built for OpenCL, not for {}",
          device.info().id);
  const auto plan = [&](const io::Case& one, const Arrays& arrays, int /*threads*/) {
    return plan_vkfft(one, arrays, device);
  };
  run_benchmark(settings, device, {{"VkFFT", plan}});
}

}  // namespace
}  // namespace undula::cli

int main(int count, char** arguments) {
  return undula::cli::run_program(count, arguments, undula::cli::run, "bench");
}
