// What the public plan promises beside accuracy.
#include <future>
#include <numeric>

#include "fft/calibrate.hpp"
#include "fft/planner.hpp"
#include "fft/saved_plans.hpp"
#include "fft/transform.hpp"
#include "support/emulator.hpp"
#include "support/fixtures.hpp"
#include "support/reference.hpp"

namespace undula::test {
namespace {

using fft::Plan;
using fft::Transform;
using Array = std::vector<std::complex<float>>;

Array ramp(size_t count, float start = 0) {
  Array values(count);
  for (size_t i = 0; i < count; ++i)
    values[i] = {start + static_cast<float>(i % 17), static_cast<float>(i % 5)};
  return values;
}

TEST(Plan, RefusesBadTransformsByName) {
  const auto expect_refused = [](const Transform& transform, const std::string& text) {
    EXPECT_THAT([&] { Plan(transform, Device("cpu")); },
                fails_with(ErrorKind::invalid_input, text));
  };
  constexpr int64_t kHuge = int64_t{1} << 31;
  expect_refused({{4, 4}, {{2}}}, "axis 2 is out of range");
  expect_refused({{4, 4}, {{-3}}}, "axis -3 is out of range");
  expect_refused({{4, 4}, {{1, -1}}}, "axis 1 is given twice");
  expect_refused({{4, 0}}, "empty");
  expect_refused({{-4}}, "negative");
  expect_refused({{kHuge + 1}}, "past the limit");
  expect_refused({std::vector<int64_t>(65, 1)}, "past the limit");
  expect_refused({{kHuge, kHuge, kHuge}}, "overflows");
  expect_refused({.shape = {4, 4}, .input = {.strides = {1}}}, "1 input strides for 2");
  expect_refused({.shape = {4, 4}, .input = {.strides = {kHuge * kHuge, 1}}}, "overflows");
  expect_refused({.shape = {4, 4}, .output = {.strides = {2, 1}}}, "overlap");
  expect_refused({.shape = {4, 4}, .in_place = true, .output = {.strides = {1, 4}}},
                 "same strides");
}

TEST(Plan, RefusesArraysThatDoNotSuitIt) {
  const Plan plan({{8}}, Device("cpu"));
  const Plan in_place({.shape = {8}, .in_place = true}, Device("cpu"));
  Array array(16);
  const std::span all(array);
  std::vector<std::complex<double>> doubles(8);
  const auto bad = [](const std::string& text) {
    return fails_with(ErrorKind::invalid_input, text);
  };
  EXPECT_THAT([&] { plan.execute(all.first(7), all.last(8)); }, bad("input has 56 bytes"));
  EXPECT_THAT([&] { plan.execute(all.first(8), all.subspan(7, 8)); }, bad("overlap"));
  EXPECT_THAT([&] { plan.execute(doubles, doubles); }, bad("numbers of 64 bits"));
  EXPECT_THAT([&] { plan.execute(DevicePointer(), DevicePointer(array.data())); }, bad("null"));
  EXPECT_THAT([&] { in_place.execute(all.first(8), all.last(8)); }, bad("in place"));
}

TEST(Plan, NamesWhatADeviceLacks) {
  DeviceInfo limits = small_opencl_limits();
  limits.has_float64 = false;
  limits.memory_bytes = 1 << 20;
  const Device device = emulated_device(limits);
  EXPECT_THAT([&] { Plan({.shape = {8}, .precision = Precision::float64}, device); },
              fails_with(ErrorKind::device, "no double precision"));
  EXPECT_THAT([&] { Plan({{1 << 20}}, device); },
              fails_with(ErrorKind::out_of_memory, "does not fit"));
  EXPECT_THAT([&] { Plan({{100003}}, device); },
              fails_with(ErrorKind::out_of_memory, "out of memory"));
  // Nothing of the failed plans is still held.
  EXPECT_EQ(Buffer(device, limits.memory_bytes).bytes(), limits.memory_bytes);
}

TEST(Device, ThatIsMissingIsAnErrorThatSaysWhy) {
  EXPECT_THAT([] { Device("cuda:99"); }, fails_with(ErrorKind::device, "cuda:99 cannot be used: "));
  EXPECT_THAT([] { Device("opencl:99"); },
              fails_with(ErrorKind::device, "opencl:99 cannot be used: "));
  for (const char* name : {"gpu", "cuda:", "cuda:-1", "cuda:0x", ""}) {
    EXPECT_THAT([&] { Device{name}; }, fails_with(ErrorKind::invalid_input, "unknown device"));
  }
}

TEST(Plan, KeepsToItsWorkspace) {
  const auto target = fft::make_target(emulated_device(hopper_limits()));
  for (const auto& shape : {std::vector<int64_t>{67, 1000003}, {1, 30000001}, {16, 1 << 22}}) {
    const auto problem =
        fft::problem_for({.shape = shape, .axes = {{1}}, .in_place = true}, hopper_limits(), 1);
    EXPECT_LE(fft::Planner(*target).solve(problem).front()->workspace_bytes,
              std::max(problem.bytes() + (64 << 20), 5 * shape[1] * 8));
  }
}

TEST(Plan, ForANewBatchCountHasTheSameKernels) {
  const Device device = emulated_device(hopper_limits());
  const auto code = [&](int64_t batch) {
    const std::string source = Plan({{batch, 1200}, {{1}}}, device).source();
    return source.substr(source.find('\n'));
  };
  for (const int64_t batch : {15000, 41237, 99991, 3000000}) EXPECT_EQ(code(30000), code(batch));
  for (const int64_t batch : {800, 1001, 1400}) EXPECT_EQ(code(1024), code(batch));
}

class Plans : public OnEachDevice {};

TEST_P(Plans, TakeHostArraysAndKeepTheirGaps) {
  const Plan plan({.shape = {4}, .input = {.strides = {-1}}, .output = {.strides = {2}}}, device());
  const Array input{0, 0, 1, 0};
  Array output(7, 9);
  plan.execute(input, output);
  EXPECT_EQ(output, (Array{{1, 0}, {9, 0}, {0, -1}, {9, 0}, {-1, 0}, {9, 0}, {0, 1}}));
}

TEST_P(Plans, GiveTheSameBitsOnManyThreadsAndStreamsAtOnce) {
  constexpr int64_t kLength = 1 << 20;
  const Plan plan({.shape = {kLength}, .in_place = true}, device());
  ASSERT_GT(plan.workspace_bytes(), 0);
  const auto transformed = [&](float start) {
    Array values = ramp(kLength, start);
    const Stream stream(device());
    const Buffer buffer(device(), std::as_bytes(std::span(values)));
    for (int i = 0; i < 4; ++i) plan.execute(buffer.pointer(), buffer.pointer(), stream);
    buffer.download(std::as_writable_bytes(std::span(values)), stream);
    return values;
  };
  std::vector<std::future<Array>> together(6);
  for (size_t i = 0; i < together.size(); ++i) {
    together[i] = std::async(std::launch::async, transformed, static_cast<float>(i));
  }
  for (size_t i = 0; i < together.size(); ++i) {
    const Array result = together[i].get();
    EXPECT_TRUE(result == transformed(static_cast<float>(i))) << i;
  }
}

TEST_P(Plans, ThatWereMeasuredAreAccurateAndAreReused) {
  const FreshCache cache;
  const Transform transform{{50, 6}, {{1}}};
  const auto target = fft::make_target(device());
  const auto problem = problem_for(transform, device().info(), 1);
  EXPECT_EQ(load_solution(problem, *target, fft::Effort::estimate), nullptr);
  EXPECT_LE(share_of_bound(transform, device(), {fft::Effort::measure, 1}), 1);
  const auto saved = load_solution(problem, *target, fft::Effort::measure);
  ASSERT_NE(saved, nullptr);
  EXPECT_EQ(Plan(transform, device(), {.threads = 1}).describe(), describe(*saved, *target));
  EXPECT_EQ(load_solution(problem, *target, fft::Effort::exhaustive), nullptr);
}

INSTANTIATE_TEST_SUITE_P(On, Plans, testing::ValuesIn(kRealDevices), device_label);

TEST(SavedPlan, IsUsedEvenWhereTheModelWouldChooseAnother) {
  const FreshCache cache;
  const Device device("cpu");
  const Transform transform{{3, 1021}, {{1}}};
  const auto target = fft::make_target(device);
  const auto worst =
      fft::Planner(*target).solve(problem_for(transform, device.info(), 1), 100).back();
  const auto planned = [&] { return Plan(transform, device, {.threads = 1}).describe(); };
  EXPECT_NE(planned(), describe(*worst, *target));
  save_solution(*worst, *target, fft::Effort::exhaustive);
  EXPECT_EQ(planned(), describe(*worst, *target));
}

TEST(Fit, RecoversTheWeightsThatMadeTheTimes) {
  const std::vector<double> truth{3, 0.2};
  std::vector<tune::Sample> samples;
  for (int i = 0; i < 400; ++i) {
    const auto predict = [i](std::span<const double> w) {
      return w[0] * (1 + i % 7) + w[1] * (1 + i * 13 % 101);
    };
    samples.push_back({i / 10, predict(truth), predict});
  }
  const std::vector<double> start{1, 1};
  const auto weights = tune::fit(start, samples);
  EXPECT_NEAR(weights[0] / truth[0], 1, 0.03);
  EXPECT_NEAR(weights[1] / truth[1], 1, 0.03);
  EXPECT_GT(tune::regret(start, samples), 1.05);
  EXPECT_LT(tune::regret(weights, samples), 1.001);
}

TEST(FittedModel, ServesLaterPlansForItsDeviceOnly) {
  const FreshCache cache;
  const Device device = emulated_device(hopper_limits());
  const tune::Model standard = fft::make_target(device)->model();
  tune::Model model = standard;
  model.weights[0] *= 2;
  ASSERT_TRUE(tune::save(model, device.info()));
  EXPECT_EQ(fft::make_target(device)->model().weights, model.weights);
  EXPECT_EQ(fft::make_target(emulated_device(small_opencl_limits()))->model().weights,
            standard.weights);
}

}  // namespace
}  // namespace undula::test
