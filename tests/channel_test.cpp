// Radio links through the C++ interface. The emulators check bounds, races and barriers, and the
// Python tests the rest.
#include <random>

#include "core/threefry.hpp"
#include "core/units.hpp"
#include "support/emulator.hpp"
#include "support/fixtures.hpp"
#include "support/samples.hpp"

namespace undula::test {
namespace {

using namespace channel;

std::vector<double> some_delays(int64_t count) {
  std::mt19937 random(count);
  std::vector<double> delays(count);
  for (double& delay : delays) delay = std::uniform_real_distribution(0.0, 3e-6)(random);
  return delays;
}

std::vector<double> band(int64_t count, bool is_even = true) {
  std::vector<double> frequencies(count);
  for (int k = 0; k < count; ++k) frequencies[k] = 28e9 + 120e3 * k + (is_even ? 0 : 7e3 * (k % 3));
  return frequencies;
}

std::complex<double> wave(double frequency, double delay) {
  return std::polar(1.0, -2 * kPi *
                             static_cast<double>(std::remainder(
                                 static_cast<long double>(frequency) * delay, 1.0L)));
}

void append_response(Doubles& to, std::span<const double> frequencies,
                     const std::complex<float>* gains, std::span<const double> delays) {
  for (const double frequency : frequencies) {
    std::complex<double>& sum = to.emplace_back();
    for (size_t p = 0; p < delays.size(); ++p)
      sum += std::complex<double>(gains[p]) * wave(frequency, delays[p]);
  }
}

void expect_response(const Device& device, int64_t links, int64_t rows, int64_t paths,
                     int64_t points, bool is_even) {
  const std::vector<double> frequencies = band(points, is_even);
  const Singles gains = noise(links * rows * paths);
  const std::vector<double> delays = some_delays(links * paths);
  Doubles expected;
  for (int64_t row = 0; row < links * rows; ++row)
    append_response(expected, frequencies, &gains[row * paths],
                    std::span(delays).subspan(row / rows * paths, paths));
  Singles found(expected.size());
  const Response response{frequencies, {links, rows, paths}, {links, 1, paths}, {},
                          {},          Precision::float32,   Precision::float64};
  ResponsePlan(response, device).execute(gains, delays, found);
  EXPECT_LT(error_of(found, expected), 1e-6)
      << rows << " x " << paths << " x " << points << ", " << is_even;
}

void expect_responses(const Device& device) {
  for (const auto& size :
       {std::array<int64_t, 3>{8, 20, 50}, {1, 1, 1}, {3, 300, 7}, {11, 5, 601}, {2, 33, 128}}) {
    for (const bool is_even : {true, false})
      expect_response(device, 3, size[0], size[1], size[2], is_even);
  }
}

class Links : public OnEachDevice {};
INSTANTIATE_TEST_SUITE_P(On, Links, testing::ValuesIn(kAllDevices), device_label);

TEST_P(Links, RespondAsTheDefiningSum) { expect_responses(device()); }

TEST_P(Links, RespondAlikeInABatchThatHasItsOwnKernel) {
  expect_response(device(), 3001, 11, 18, 21, true);
}

TEST(Links, KeepTheirPhaseOnADeviceWithoutFloat64) {
  DeviceInfo limits = small_opencl_limits();
  limits.has_float64 = false;
  expect_responses(emulated_device(limits));
}

TEST_P(Links, MayEachHaveTheirOwnShape) {
  const RaggedResponse ragged{
      band(700),          {0, 20, 20, 21, 61, 64, 66},
      {8, 2, 1, 5, 0, 4}, {{0, 700}, {3, 12}, {699, 1}, {100, 65}, {0, 9}, {7, 0}},
      Precision::float32, Precision::float64};
  const RaggedLayout layout = layout_of(ragged);
  const Singles gains = noise(layout.gains.back() + 1);
  const std::vector<double> delays = some_delays(66);
  Doubles expected;
  for (size_t link = 0; link < 6; ++link) {
    const int64_t paths = ragged.path_offsets[link + 1] - ragged.path_offsets[link];
    for (int64_t row = 0; row < ragged.antenna_pairs[link]; ++row) {
      append_response(expected,
                      std::span(ragged.frequencies)
                          .subspan(ragged.allocations[link][0], ragged.allocations[link][1]),
                      &gains[layout.gains[link] + row * paths],
                      std::span(delays).subspan(ragged.path_offsets[link], paths));
    }
  }
  Singles found(layout.results.back(), 1);
  ResponsePlan(ragged, device()).execute(gains, delays, found);
  EXPECT_LT(error_of(found, expected), 1e-6);
}

TEST_P(Links, GoBackByTheAdjointAndAreNormalised) {
  const Singles gains = noise(6 * 9);
  const Singles weights = noise(6 * 150);
  const std::vector<double> delays = some_delays(2 * 9);
  Response response{band(150), {2, 3, 9},          {2, 1, 9},         {},
                    {},        Precision::float32, Precision::float64};
  Singles forward(weights.size());
  Singles back(gains.size());
  ResponsePlan(response, device()).execute(gains, delays, forward);
  response.adjoint = true;
  ResponsePlan(response, device()).execute(weights, delays, back);
  const auto inner = [](const Singles& a, const Singles& b) {
    std::complex<double> sum;
    for (size_t i = 0; i < a.size(); ++i) sum += std::complex<double>(std::conj(a[i]) * b[i]);
    return sum;
  };
  EXPECT_LT(std::abs(inner(weights, forward) / inner(back, gains) - 1.0), 1e-5);

  response.adjoint = false;
  response.normalized_axes = {1, 2};
  ResponsePlan(response, device()).execute(gains, delays, forward);
  forward.resize(3 * 150);
  EXPECT_NEAR(inner(forward, forward).real(), 3 * 150, 1e-3);
}

TEST_P(Links, RefuseDelaysThatAreNotFiniteAndThenGoOn) {
  const ResponsePlan plan(Response{band(4), {300, 7}}, device());
  std::vector<float> delays(2100);
  Singles result(1200);
  for (const float bad : {std::nanf(""), -INFINITY}) {
    delays[1500] = bad;
    EXPECT_THAT([&] { plan.execute(noise(2100), delays, result); },
                fails_with(ErrorKind::invalid_input, "delays hold a NaN"));
  }
  delays[1500] = 0;
  EXPECT_NO_THROW(plan.execute(noise(2100), delays, result));
}

TEST_P(Links, OnASampleGridAreTheSameByEitherWay) {
  for (const int64_t paths : {3, 200}) {
    Response response{
        .frequencies = band(200), .shape = {5, paths}, .grid = SampleGrid{256 * 120e3, -6}};
    const Singles gains = noise(5 * paths);
    std::vector<double> delays(paths);
    for (int p = 0; p < paths; ++p) delays[p] = (p - 6) / (256 * 120e3);
    Doubles expected;
    for (int64_t row = 0; row < 5; ++row)
      append_response(expected, response.frequencies, &gains[row * paths], delays);
    for (const bool measure : {false, true}) {
      const ResponsePlan plan(response, device(), {.measure = measure});
      if (!measure) {
        EXPECT_THAT(plan.describe(), testing::StartsWith(paths == 3 ? "direct" : "FFT"));
      }
      Singles found(expected.size());
      plan.execute(gains, {}, found);
      EXPECT_LT(error_of(found, expected), 1e-6);
    }
  }
}

TEST_P(Links, FadeAlikeOnEveryDevice) {
  TappedDelayLine tapped{"TDL-D", 1e-7, 300, 2, 2};
  correlate(tapped, "medium");
  const ClusteredDelayLine clustered{
      .profile = "CDL-E", .station = {1, 3, Polarization::cross, true}, .speed = 30};
  const std::array times{0.0, 3600.001};
  const auto gains_on = [&](const Device& on, bool is_tapped) {
    const Fading fading =
        is_tapped ? Fading(tapped, {3, 7, 5}, on) : Fading(clustered, {3, 7, 5}, on);
    Singles gains(2 * 3 * fading.shape()[1] * fading.shape()[2] * fading.shape()[3]);
    fading.generate(times, gains);
    return gains;
  };
  for (const bool is_tapped : {true, false})
    EXPECT_LT(error_of(gains_on(device(), is_tapped), gains_on(Device("cpu"), is_tapped)), 3e-6)
        << is_tapped;
}

TEST_P(Links, OfOneAntennaHaveTheirPowerOverThatOfTheOthers) {
  const Reception reception{band(70),           {2, 3, 1, 1, 40},  {2, 0}, {0.5}, true,
                            Precision::float32, Precision::float64};
  const Singles gains = noise(6 * 40);
  const std::vector<double> delays = some_delays(40);
  Doubles h;
  for (int link = 0; link < 6; ++link)
    append_response(h, reception.frequencies, &gains[link * 40], delays);
  std::vector<double> expected;
  std::vector<double> pooled;
  for (int user = 0; user < 2; ++user) {
    double sum = 0;
    for (int k = 0; k < 70; ++k) {
      const auto power = [&](int64_t sector) { return std::norm(h[(user * 3 + sector) * 70 + k]); };
      const double own = power(reception.serving[user]);
      sum +=
          std::exp(-expected.emplace_back(own / (0.5 + power(0) + power(1) + power(2) - own)) / 3);
    }
    pooled.push_back(-3 * std::log(sum / 70));
  }
  for (const int64_t subbands : {1, 7}) {
    std::vector<float> sinr(140);
    std::vector<float> effective(2);
    const Schedule schedule{
        .precoders = Doubles(3 * subbands, 1), .subband_size = 70 / subbands, .beta = {3}};
    SinrPlan(reception, device()).execute(gains, delays, schedule, sinr, effective);
    EXPECT_LT(error_of(sinr, expected), 1e-5);
    EXPECT_LT(error_of(effective, pooled), 1e-5);
  }
}

// The generator's authors publish these.
TEST(Threefry, GivesTheKnownAnswers) {
  using Words = std::array<std::uint32_t, 2>;
  EXPECT_EQ(threefry(Words{0, 0}, Words{0, 0}), (Words{0x6b200159, 0x99ba4efe}));
  EXPECT_EQ(threefry(Words{0x13198a2e, 0x03707344}, Words{0x243f6a88, 0x85a308d3}),
            (Words{0xc4923a9c, 0x483df7a0}));
}

}  // namespace
}  // namespace undula::test
