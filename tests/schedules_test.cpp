// Every kind of plan and schedule: see support/plans.hpp.
#include <ranges>
#include <set>

#include "core/jobs.hpp"
#include "fft/gpu/schedule.hpp"
#include "fft/planner.hpp"
#include "fft/program.hpp"
#include "fft/transform.hpp"
#include "runtime/cuda/compiler.hpp"
#include "support/emulator.hpp"
#include "support/fixtures.hpp"
#include "support/plans.hpp"
#include "support/reference.hpp"
#include "tune/timing.hpp"

namespace undula::test {
namespace {

using fft::SolutionPtr;
using fft::Transform;
using testing::HasSubstr;

std::vector<Transform> samples() {
  std::vector<Transform> transforms;
  const auto add = [&](const std::vector<int64_t>& shape, const std::vector<int>& axes) {
    const size_t number = transforms.size();
    transforms.push_back({shape, axes, static_cast<Precision>(number % 3 / 2),
                          static_cast<fft::Direction>(number % 2), fft::Norm::ortho,
                          number % 4 == 3});
  };
  for (const int64_t n : {16, 60, 37, 139, 256, 1021, 278, 4096}) add({ceil_div(4200, n), n}, {1});
  for (const int64_t n : {16384, 12289, 10007, 18000}) add({n}, {0});
  add({3, 139, 21}, {1});
  add({2, 1024, 9}, {1});
  add({2, 64, 128}, {1, 2});
  add({12, 17, 30}, {0, 1, 2});
  for (const fft::Kind kind : {fft::Kind::real_to_complex, fft::Kind::complex_to_real}) {
    transforms.push_back({.shape = {21, 400}, .axes = {{1}}, .kind = kind});
    transforms.push_back({.shape = {278, 21}, .axes = {{0}}, .kind = kind});
    transforms.push_back({.shape = {32768}, .kind = kind});
    transforms.push_back({.shape = {70, 64}, .kind = kind});
    transforms.push_back({.shape = {2, 15435}, .axes = {{1}}, .kind = kind});
    transforms.push_back({.shape = {24, 45, 30}, .kind = kind});
    transforms.push_back({.shape = {512, 70}, .kind = kind});
  }
  for (const fft::Kind kind : {fft::Kind::complex, fft::Kind::real_to_complex}) {
    transforms.push_back(
        {.shape = {3, 60, 96}, .axes = {{1, 2}}, .kind = kind, .spectrum = {{true, {0, 96, 1}}}});
    transforms.push_back(
        {.shape = {2, 8192}, .axes = {{1}}, .kind = kind, .spectrum = {{true, {0, 1}}}});
  }
  return transforms;
}

class Schedules : public OnEachDevice {};

TEST_P(Schedules, OfEveryKindAreAccurate) {
  const auto target = fft::make_target(device());
  std::vector<std::pair<Transform, SolutionPtr>> trials;
  std::string seen;
  // PoCL takes seconds to compile each.
  const int stride = GetParam() == "opencl_cpu" && !is_full_sweep() ? 3 : 1;
  for (const Transform& transform : samples() | std::views::stride(stride)) {
    const size_t most = GetParam() == "opencl_cpu" ? 1 : GetParam() == "opencl_gpu" ? 4 : 100;
    for (const auto& solution :
         of_each_kind(problem_for(transform, device().info(), 2), *target, most)) {
      trials.emplace_back(transform, solution);
      seen += describe(*solution, *target);
    }
  }
  run_jobs(trials.size(),
           [&](size_t i) { expect_accurate(trials[i].first, trials[i].second, *target); });
  if (GetParam().starts_with("opencl")) return;
  std::vector<std::string> expected{"four-step", "row-column", "Rader",     "Bluestein",
                                    "scratch",   "packing",    "as complex"};
  if (GetParam() == "cpu") {
    expected.insert(expected.end(), {"chunks", "direct", "copied", "transposed", "singly",
                                     "threads", "in registers", "from both ends"});
  } else {
    expected.insert(expected.end(), {"staged in", "staged out", "in halves"});
  }
  if (device().info().groups_per_cluster > 1) expected.emplace_back("clusters");
  for (const std::string& feature : expected) EXPECT_THAT(seen, HasSubstr(feature));
}

INSTANTIATE_TEST_SUITE_P(On, Schedules, testing::ValuesIn(kAllDevices), device_label);

// With a small cache, a problem that the emulator can manage counts as large.
DeviceInfo hopper_with_small_cache() {
  DeviceInfo limits = hopper_limits();
  limits.cache_bytes = 1 << 20;
  return limits;
}

TEST(Prefetching, StaysInsideTheInput) {
  const Device device = emulated_device(hopper_with_small_cache());
  for (const int64_t n : {16384, 8191}) {
    const Transform transform{{61, n}, {{1}}};
    EXPECT_THAT(fft::Plan(transform, device).describe(), HasSubstr("prefetching"));
    EXPECT_LE(share_of_bound(transform, device), 1);
  }
}

class Pipelines : public OnEachDevice {};

TEST_P(Pipelines, AreAccurate) {
  DeviceInfo small = hopper_with_small_cache();
  small.units = 2;
  const Device device = GetParam() == "cuda" ? this->device() : emulated_device(small);
  const DeviceInfo& limits = device.info();
  if (!limits.groups_may_wait) GTEST_SKIP() << "this GPU's groups may not wait for one another";
  const auto target = fft::make_target(device);
  using fft::Kind;
  std::vector<Transform> transforms{
      {{13, 8192}, {{1}}},
      {.shape = {9, 96, 100}, .axes = {{1, 2}}, .in_place = true},
      {{11, 7681}, {{1}}},
      {{7, 5003}, {{1}}, Precision::float64},
      {{3, 60, 100, 4}, {{1, 2}}},
      {.shape = {9, 12000}, .axes = {{1}}, .spectrum = {{true, {12000, 1}}}}};
  for (const Kind kind : {Kind::real_to_complex, Kind::complex_to_real}) {
    transforms.push_back({.shape = {11, 16200}, .axes = {{1}}, .kind = kind});
    transforms.push_back({.shape = {9, 120, 128}, .axes = {{1, 2}}, .kind = kind});
  }
  std::string seen;
  std::mutex mutex;
  run_jobs(transforms.size(), [&](size_t i) {
    transforms[i].shape[0] = transforms[i].shape[0] * limits.cache_bytes / small.cache_bytes;
    auto solutions = fft::Planner(*target).solve(problem_for(transforms[i], limits, 1), 1000);
    std::erase_if(solutions, [](const auto& solution) { return !solution->recipe.is_pipeline; });
    ASSERT_FALSE(solutions.empty()) << i;
    for (const SolutionPtr& solution : {solutions.front(), solutions.back()}) {
      expect_accurate(transforms[i], solution, *target);
      const std::lock_guard lock(mutex);
      seen += describe(*solution, *target);
    }
  });
  for (const char* feature : {"through the output", "a ring of", "real four-step", "convolution"})
    EXPECT_THAT(seen, HasSubstr(feature));
}

INSTANTIATE_TEST_SUITE_P(On, Pipelines, testing::Values("cuda", "emulated_h100"), device_label);

class BusyGpu : public OnEachDevice {};

TEST_P(BusyGpu, RunsPipelinesOnManyStreamsToTheSameBits) {
  const int64_t batch = device().info().cache_bytes >> 20;
  const fft::Plan plan({{batch, 512, 512}, {{1, 2}}}, device(), {.callers_workspace = true});
  if (!plan.describe().contains("pipeline")) GTEST_SKIP() << "this GPU takes no pipeline";
  const Buffer in(device(), batch << 21);
  tune::fill_with_random(device(), in);
  const auto result = [&](int repeats) {
    const Stream stream(device());
    const Buffer out(device(), in.bytes());
    const Buffer workspace(device(), plan.workspace_bytes());
    for (int i = 0; i < repeats; ++i)
      plan.execute(in.pointer(), out.pointer(), stream, {.workspace = workspace.pointer()});
    std::vector<std::byte> bytes(out.bytes());
    out.download(bytes, stream);
    return bytes;
  };
  const auto alone = result(1);
  run_jobs(6, [&](size_t) { EXPECT_TRUE(result(20) == alone); });
}

INSTANTIATE_TEST_SUITE_P(On, BusyGpu, testing::Values("cuda"), device_label);

TEST(Nvrtc, CompilesEveryKindOfSchedule) {
  std::optional<runtime::cuda::Compiler> compiler;
  try {
    compiler.emplace(13);
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  DeviceInfo turing = hopper_limits();
  turing.groups_per_cluster = 1;
  turing.has_bulk_copies = turing.starts_kernels_early = false;
  turing.local_bytes_per_group = turing.local_bytes_per_unit = 64 << 10;
  std::vector<std::pair<std::string, int>> sources;
  for (const auto& [limits, capability] :
       {std::pair{hopper_with_small_cache(), 90}, {turing, 75}}) {
    const auto target = fft::make_target(emulated_device(limits));
    auto transforms = samples();
    transforms.push_back({{64, 16384}, {{1}}});
    std::set<std::string> kinds;
    for (const Transform& transform : transforms) {
      for (const auto& solution : of_each_kind(problem_for(transform, limits, 1), *target, 100)) {
        for (const fft::Solution* leaf : passes_of(*solution)) {
          const auto s = leaf->is_leaf() ? fft::gpu::Schedule::decode(leaf->recipe.parameters)
                                         : fft::gpu::Schedule{.cluster = 2, .stage_in = true};
          const std::string kind{static_cast<char>(s.cluster > 1),
                                 static_cast<char>(s.stage_in),
                                 static_cast<char>(s.stage_out),
                                 static_cast<char>(s.in_halves),
                                 static_cast<char>(s.prefetch),
                                 static_cast<char>(leaf->problem.has_bypass()),
                                 static_cast<char>(leaf->problem.out.factors.twiddles.size())};
          if (kinds.insert(kind).second) sources.emplace_back(target->source(*leaf), capability);
        }
      }
    }
  }
  EXPECT_GT(sources.size(), 20);
  run_jobs(sources.size(), [&](size_t i) {
    EXPECT_THAT(compiler->compile(sources[i].first, sources[i].second),
                testing::StartsWith("\177ELF"));
  });
}

}  // namespace
}  // namespace undula::test
