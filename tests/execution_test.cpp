// Ragged batches, and host arrays on a GPU.
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <numeric>

#include "support/draws.hpp"
#include "support/emulator.hpp"
#include "support/exact.hpp"
#include "support/fixtures.hpp"
#include "support/reference.hpp"

namespace undula::test {
namespace {

template <class T>
std::vector<std::complex<T>> noise(int64_t count) {
  std::mt19937 random(count);
  std::normal_distribution<T> gaussian;
  std::vector<std::complex<T>> values(count);
  for (auto& value : values) value = {gaussian(random), gaussian(random)};
  return values;
}

template <class T>
double error_of(const fft::Transform& transform, std::span<const std::complex<T>> input,
                std::span<const std::complex<T>> output) {
  const Exact exact = transform_exactly(transform, {transform.shape, {input.begin(), input.end()}});
  long double error = 0;
  long double size = 0;
  for (size_t i = 0; i < output.size(); ++i) {
    error += std::norm(std::complex<long double>(output[i]) - exact.values[i]);
    size += std::norm(exact.values[i]);
  }
  return static_cast<double>(std::sqrt(error / size));
}

template <class T>
void expect_ragged_is_accurate(const Device& device, const std::vector<int64_t>& lengths,
                               bool in_place) {
  Draws draws(9);
  fft::RaggedTransform ragged{{3},
                              sizeof(T) == 4 ? Precision::float32 : Precision::float64,
                              in_place ? fft::Direction::inverse : fft::Direction::forward};
  for (int64_t i = 0; i < 300; ++i) {
    const int64_t n = lengths[i < std::ssize(lengths) ? i : draws.below(std::ssize(lengths))];
    ragged.offsets.push_back(ragged.offsets.back() + (n > 5000 && i > 40 ? 0 : n));
  }
  const auto input = noise<T>(ragged.offsets.back());
  auto output = input;
  fft::RaggedPlan(ragged, device).execute(in_place ? output : input, output);
  EXPECT_TRUE(std::equal(input.begin(), input.begin() + 3, output.begin()));
  for (size_t i = 1; i < ragged.offsets.size(); ++i) {
    const int64_t first = ragged.offsets[i - 1];
    const int64_t n = ragged.offsets[i] - first;
    if (n == 0) continue;
    const fft::Transform one{{n}, {}, ragged.precision, ragged.direction};
    // One short transform is too few samples for the bound itself.
    ASSERT_LE(
        error_of<T>(one, std::span(input).subspan(first, n), std::span(output).subspan(first, n)),
        (n < 1000 ? 2 : 1) * error_bound(one))
        << "length " << n;
  }
}

class Ragged : public OnEachDevice {};

TEST_P(Ragged, BatchesEqualSeparateTransforms) {
  if (GetParam() == "opencl_cpu")
    return expect_ragged_is_accurate<float>(device(), {12, 0, 1, 60, 139}, false);
  expect_ragged_is_accurate<float>(
      device(), {12, 0, 1, 36, 37, 139, 278, 300, 1021, 1200, 4096, 20000, 10007}, false);
  expect_ragged_is_accurate<double>(device(), {2, 24, 0, 139, 263, 972, 12289}, true);
}

INSTANTIATE_TEST_SUITE_P(On, Ragged, testing::ValuesIn(kAllDevices), device_label);

TEST(RaggedPlan, RefusesOffsetsOutOfOrder) {
  EXPECT_THAT([] { fft::RaggedPlan({{0, 8, 4}}, Device("cpu")); },
              fails_with(ErrorKind::invalid_input, "offset 2 is 4, after 8"));
}

TEST(RaggedPlan, PutsManyLengthsInOneKernel) {
  const std::string text =
      fft::RaggedPlan({{0, 12, 48, 1248}}, emulated_device(hopper_limits())).describe();
  EXPECT_THAT(text, testing::MatchesRegex("(kernel 1: [^\n]*\n){3}"));
}

void expect_host_batch_is_accurate(const Device& device, int64_t batch, bool in_place) {
  const fft::Transform transform{.shape = {batch, 60}, .axes = {{1}}, .in_place = in_place};
  const auto input = noise<float>(batch * 60);
  auto output = input;
  fft::Plan(transform, device).execute(in_place ? output : input, output);
  EXPECT_LE(error_of<float>(transform, input, output), error_bound(transform));
}

TEST(HostArrays, LargerThanTheDeviceGoThroughInChunks) {
  DeviceInfo limits = small_opencl_limits();
  limits.memory_bytes = 1 << 20;
  for (const bool in_place : {false, true})
    expect_host_batch_is_accurate(emulated_device(limits), 5003, in_place);
}

class HostArraysOnDevice : public OnEachDevice {};

TEST_P(HostArraysOnDevice, OfManyChunksAreAccurate) {
  for (const bool in_place : {false, true})
    expect_host_batch_is_accurate(device(), 70001, in_place);
}

TEST_P(HostArraysOnDevice, TakeAWindowForEachTransformOrOneForAll) {
  constexpr int64_t kBatch = 300001;
  for (const int64_t stride : {0, 4}) {
    std::vector<float> window(4 + stride * (kBatch - 1));
    std::ranges::iota(window, 0);
    const std::vector<std::complex<float>> ones(4 * kBatch, 1);
    auto output = ones;
    fft::Plan(
        {.shape = {kBatch, 4}, .axes = {{1}}, .input = {.multiplier = {{false, {stride, 1}}}}},
        device())
        .execute(ones, output, {.input_multiplier = window});
    for (int64_t i = 0; i < kBatch; ++i) ASSERT_EQ(output[4 * i].real(), 4 * stride * i + 6) << i;
  }
}

TEST_P(HostArraysOnDevice, APlanCanWorkInItsCallersWorkspace) {
  const fft::Transform transform{.shape = {1 << 20}, .in_place = true};
  const fft::Plan plan(transform, device(), {.callers_workspace = true});
  const Buffer workspace(device(), plan.workspace_bytes());
  const auto run = [&](DevicePointer in, DevicePointer out, const fft::Extras&) {
    EXPECT_THAT([&] { plan.execute(in, out); },
                fails_with(ErrorKind::invalid_input, "needs a workspace"));
    plan.execute(in, out, {}, {.workspace = workspace.pointer()});
  };
  EXPECT_LE(measured_error(transform, device(), run), error_bound(transform));
}

INSTANTIATE_TEST_SUITE_P(On, HostArraysOnDevice, testing::ValuesIn(kRealDevices), device_label);

#ifdef __x86_64__
// While the upper halves of vector registers are in use, code that was built for SSE runs slowly.
TEST(CpuPlan, LeavesNoVectorRegisterHalfInUse) {
  std::array<unsigned, 4> leaf{};
  __get_cpuid_count(13, 1, leaf.data(), &leaf[1], &leaf[2], &leaf[3]);
  if ((leaf[0] & 4) == 0) GTEST_SKIP() << "this CPU does not tell which registers are in use";
  for (const int64_t n : {16, 64, 100, 4096}) {
    const fft::Plan plan({{64, n}, {{1}}}, Device("cpu"), {.threads = 1});
    std::vector<std::complex<float>> in(64 * n, 1);
    auto out = in;
    plan.execute(DevicePointer(in.data()), DevicePointer(out.data()));
    unsigned in_use = 0;
    asm volatile("xgetbv" : "=a"(in_use) : "c"(1) : "edx");
    EXPECT_EQ(in_use & 0x44, 0) << n;
  }
}
#endif

}  // namespace
}  // namespace undula::test
