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

runtime::Work plan_one(const io::Case& one, const Arrays& arrays, const Device& device, int sign) {
  if (one.shape.size() > 3) return {};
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
  // Its input is the array on the side of time, in either direction.
  const bool backward = one.kind == "c2r";
  if (backward) {
    std::swap(app->in, app->out);
    std::swap(app->in_bytes, app->out_bytes);
  }
  VkFFTConfiguration settings{};
  settings.FFTdim = one.shape.size();
  std::copy(one.shape.rbegin(), one.shape.rend(), settings.size);
  settings.numberBatches = one.batch;
  settings.doublePrecision = one.precision == Precision::float64 ? 1 : 0;
  settings.makeForwardPlanOnly = sign < 0 ? 1 : 0;
  settings.inverseReturnToInputBuffer = backward ? 1 : 0;
  settings.performR2C = backward || one.kind == "r2c" ? 1 : 0;
  for (size_t d = 0, stride = 1; d < 3; ++d) {
    settings.inputBufferStride[d] = stride *= std::max<uint64_t>(1, settings.size[d]);
  }
  settings.platform = &app->platform;
  settings.device = &app->device;
  settings.context = &app->context;
  settings.isInputFormatted = app->in != app->out ? 1 : 0;
  settings.inputBuffer = &app->in;
  settings.inputBufferSize = &app->in_bytes;
  settings.buffer = &app->out;
  settings.bufferSize = &app->out_bytes;
  if (initializeVkFFT(&app->plan, settings) != VKFFT_SUCCESS) return {};
  runtime::Work work = [=, &device](void* stream) {
    auto* queue = static_cast<cl_command_queue>(
        stream != nullptr ? stream : device.driver().default_stream());
    VkFFTLaunchParams launch{};
    launch.commandQueue = &queue;
    if (VkFFTAppend(&app->plan, sign, &launch) != VKFFT_SUCCESS)
      fail(ErrorKind::device, "VkFFT failed");
  };
  try {
    work(nullptr);
  } catch (const Error&) {
    return {};
  }
  return work;
}

runtime::Work plan_vkfft(const io::Case& one, const Arrays& arrays, const Device& device) {
  runtime::Work first = plan_one(one, arrays, device, one.kind == "c2r" ? 1 : -1);
  if (!first || one.kind != "conv") return first;
  const runtime::Work back = plan_one(one, {arrays.out, arrays.out, {}}, device, 1);
  if (!back) return {};
  return [=, multiply = multiplication(one, device)](void* stream) {
    first(stream);
    multiply.execute(arrays.out, arrays.out, Stream::borrow(stream),
                     {.input_multiplier = arrays.spectrum});
    back(stream);
  };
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
