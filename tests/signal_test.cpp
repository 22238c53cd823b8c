// Signal processing through the C++ interface. The emulators check bounds, races and barriers, and
// the Python tests the rest.
#include <cstring>

#include "core/units.hpp"
#include "signal/stream.hpp"
#include "support/fixtures.hpp"
#include "support/samples.hpp"

namespace undula::test {
namespace {

using namespace undula::signal;

template <class T>
std::vector<T> noise_of(int64_t count) {
  std::vector<T> values;
  for (const auto value : noise(count)) {
    if constexpr (std::is_same_v<T, float>) {
      values.push_back(value.real());
    } else {
      values.push_back(value);
    }
  }
  return values;
}

// In full, with the sum as it is defined.
template <class T>
void expect_correlation(const Device& device, std::array<int64_t, 2> n, std::array<int64_t, 2> m) {
  const auto x = noise_of<T>(n[0] * n[1]);
  const auto h = noise_of<T>(m[0] * m[1]);
  const int64_t width = n[1] + m[1] - 1;
  Doubles expected((n[0] + m[0] - 1) * width);
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    for (int64_t k = 0; k < std::ssize(h); ++k) {
      expected[(i / n[1] + m[0] - 1 - k / m[1]) * width + i % n[1] + m[1] - 1 - k % m[1]] +=
          std::complex<double>(x[i]) * std::conj(std::complex<double>(h[k]));
    }
  }
  constexpr bool kIsComplex = !std::is_same_v<T, float>;
  const ConvolutionPlan plan({.signal = {{n[0], n[1]}, kIsComplex},
                              .kernel = {{m[0], m[1]}, kIsComplex},
                              .correlates = true},
                             device);
  std::vector<T> found(expected.size());
  plan.execute(x, h, found);
  EXPECT_LT(error_of(found, expected), 6e-7) << plan.describe();
}

class Signals : public OnEachDevice {};
INSTANTIATE_TEST_SUITE_P(On, Signals, testing::ValuesIn(kAllDevices), device_label);

TEST_P(Signals, CorrelateAsTheDefiningSum) {
  expect_correlation<float>(device(), {1, 9001}, {1, 33});
  expect_correlation<float>(device(), {70, 150}, {5, 4});
  expect_correlation<std::complex<float>>(device(), {3, 20}, {2, 301});
}

TEST_P(Signals, CorrelateWithAKernelTooLongForOneGroup) {
  expect_correlation<float>(device(), {1, 15000}, {1, 9000});
}

TEST_P(Signals, OfAToneHaveItsPowerInWelchsSpectrum) {
  std::vector<float> tone(3000);
  for (size_t i = 0; i < tone.size(); ++i)
    tone[i] = static_cast<float>(5 + 3 * std::cos(2 * kPi * 20 * i / 256));
  std::vector<float> powers(129);
  SpectraPlan({.samples = {{1, 3000}}, .scaling = Spectra::Scaling::spectrum, .averages = true},
              device())
      .execute(tone, powers);
  std::vector<double> expected(129);
  expected[20] = 4.5;
  expected[19] = expected[21] = 4.5 / 4;
  EXPECT_LT(error_of(powers, expected), 1e-6);
}

TEST_P(Signals, OfAMovingTargetAreFoundBesideClutter) {
  Singles samples = noise(4 * 16 * 400);
  for (int i = 0; i < std::ssize(samples); ++i) {
    const int pulse = i / 400 % 16;
    const int channel = i / 6400;
    samples[i] +=
        std::polar(1.0, 2 * kPi * (0.975 * (i % 400) - 0.25 * pulse + 0.25 * channel)) + 50.0;
  }
  for (const auto method : {Cfar::Method::cell_averaging, Cfar::Method::ordered_statistic}) {
    const RadarChain chain({.samples = {{4, 16, 400}, true}, .removes_clutter = true},
                           {1e-8, method, {2, 2}, {1, 3}}, {}, device());
    const std::vector<Target> targets = chain.detect(samples);
    ASSERT_EQ(targets.size(), 1);
    EXPECT_EQ(targets[0].range_bin, 390);
    EXPECT_EQ(targets[0].doppler_bin, -4);
    EXPECT_NEAR(targets[0].angle, 30, 1);
  }
}

TEST(Flow, DeliversInOrderAndStopsAtAFailure) {
  const Flow flow(Device("cpu"), 0, 1 << 16, 4, 4);
  for (const int failing : {-1, 500}) {
    int next = 0;
    int delivered = 0;
    const auto read = [&](std::span<std::byte> chunk) {
      const int64_t count = std::min<int64_t>(flow.per_chunk, 1000 - next);
      for (int64_t i = 0; i < count; ++i, ++next) std::memcpy(&chunk[i << 16], &next, 4);
      return count;
    };
    const auto compute = [&](DevicePointer in, DevicePointer out, const Stream& /*stream*/) {
      for (int64_t i = 0; i < flow.per_chunk; ++i) {
        const int number = static_cast<int*>(in.memory)[i << 14];
        if (number == failing) throw std::runtime_error("failed");
        static_cast<int*>(out.memory)[i] = number;
      }
      return [&](int64_t first, std::span<const std::byte> results) {
        EXPECT_EQ(first, delivered);
        for (size_t i = 0; i < results.size(); i += 4)
          EXPECT_EQ(reinterpret_cast<const int&>(results[i]), delivered++);
      };
    };
    if (failing < 0) {
      EXPECT_EQ(flow.run(read, compute), 1000);
    } else {
      EXPECT_THROW(flow.run(read, compute), std::runtime_error);
      EXPECT_LE(delivered, failing);
    }
  }
}

}  // namespace
}  // namespace undula::test
