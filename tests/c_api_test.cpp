#include <gmock/gmock.h>
#include <undula/undula.h>

#include <complex>

namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

constexpr undula_options kCpu{"cpu", 1, UNDULA_ESTIMATE};

struct Planned {
  ~Planned() { undula_destroy(plan); }
  undula_plan* plan = nullptr;
};

TEST(CInterface, TransformsAlongAnAxis) {
  const std::array<int64_t, 2> shape{4, 2};
  const int axis = 0;
  undula_transform transform{};
  transform.rank = 2;
  transform.shape = shape.data();
  transform.axis_count = 1;
  transform.axes = &axis;
  transform.kind = UNDULA_REAL_TO_COMPLEX;
  Planned made;
  ASSERT_EQ(undula_plan_transform(&transform, &kCpu, &made.plan), UNDULA_OK);
  std::array<int64_t, 2> result_shape{};
  ASSERT_EQ(undula_result_shape(made.plan, result_shape.data()), UNDULA_OK);
  EXPECT_THAT(result_shape, ElementsAre(3, 2));
  const std::array<float, 8> signal{1, 0, 1, 1, 1, 0, 1, 0};
  std::array<float, 12> spectrum{};
  ASSERT_EQ(undula_enqueue(made.plan, signal.data(), nullptr, spectrum.data(), nullptr), UNDULA_OK);
  ASSERT_EQ(undula_wait(made.plan, nullptr), UNDULA_OK);
  EXPECT_THAT(spectrum, ElementsAre(4, 0, 1, 0, 0, 0, 0, -1, 0, 0, -1, 0));
  EXPECT_EQ(undula_execute(made.plan, signal.data(), 32, nullptr, 0, spectrum.data(), 47),
            UNDULA_INVALID_INPUT);
  EXPECT_THAT(undula_last_error(), HasSubstr("47 bytes"));
}

TEST(CInterface, Convolves) {
  const int64_t length = 3;
  const int64_t taps = 2;
  undula_convolution convolution{};
  convolution.rank = 1;
  convolution.signal_shape = &length;
  convolution.kernel_shape = &taps;
  Planned made;
  ASSERT_EQ(undula_plan_convolution(&convolution, &kCpu, &made.plan), UNDULA_OK);
  const std::array<float, 5> numbers{1, 2, 3, 1, -1};
  std::array<float, 4> result{};
  ASSERT_EQ(undula_execute(made.plan, numbers.data(), 12, &numbers[3], 8, result.data(), 16),
            UNDULA_OK);
  EXPECT_THAT(result, Pointwise(FloatNear(1e-6), {1, 1, 1, -3}));
}

TEST(CInterface, GivesTheResponseOfADelay) {
  const std::array<double, 2> frequencies{0, 0.25e6};
  const int64_t paths = 1;
  undula_response response{};
  response.frequency_count = 2;
  response.frequencies = frequencies.data();
  response.rank = 1;
  response.gain_shape = &paths;
  Planned made;
  ASSERT_EQ(undula_plan_response(&response, &kCpu, &made.plan), UNDULA_OK);
  const std::complex<float> gain = 2;
  const float delay = 1e-6;
  std::array<float, 4> result{};
  ASSERT_EQ(undula_execute(made.plan, &gain, 8, &delay, 4, result.data(), 16), UNDULA_OK);
  EXPECT_THAT(result, Pointwise(FloatNear(1e-6), {2, 0, 0, -2}));
}

TEST(CInterface, TurnsFailuresIntoStatusesWithTheirCause) {
  const int64_t length = 8;
  undula_transform transform{};
  transform.rank = 1;
  undula_plan* plan = nullptr;
  const auto expect = [&](undula_status found, undula_status wanted, const char* cause) {
    EXPECT_EQ(found, wanted);
    EXPECT_THAT(undula_last_error(), HasSubstr(cause));
    EXPECT_EQ(plan, nullptr);
  };
  expect(undula_plan_transform(&transform, &kCpu, &plan), UNDULA_INVALID_INPUT, "shape is null");
  transform.shape = &length;
  const undula_options missing{"cuda:99", 0, 0};
  expect(undula_plan_transform(&transform, &missing, &plan), UNDULA_DEVICE_ERROR, "cuda:99");
  transform.kind = 77;
  expect(undula_plan_transform(&transform, &kCpu, &plan), UNDULA_INVALID_INPUT,
         "kind cannot be 77");
  expect(undula_enqueue(nullptr, nullptr, nullptr, nullptr, nullptr), UNDULA_INVALID_INPUT,
         "plan is null");
}

}  // namespace
