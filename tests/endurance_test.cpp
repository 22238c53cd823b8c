// Many plans, many executions, many threads, and a device with no memory left.
#include <malloc.h>

#include <future>

#include "support/fixtures.hpp"
#include "support/reference.hpp"

namespace undula::test {
namespace {

// Zero under a sanitizer, which then looks for leaks itself.
size_t bytes_in_use() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

TEST(Memory, ReturnsWhenAHundredPlansAreFreed) {
  std::vector<fft::Plan> plans;
  const auto make_plans = [&](int64_t first) {
    for (int64_t n = first; n < first + 100; ++n)
      plans.emplace_back(fft::Transform{{n}}, Device("cpu"));
  };
  make_plans(3000);
  plans.clear();
  const size_t before = bytes_in_use();
  make_plans(4000);
  if (bytes_in_use() == before) GTEST_SKIP() << "a sanitizer has replaced malloc";
  EXPECT_GT(bytes_in_use(), before + (4 << 20));
  plans.clear();
  EXPECT_LT(bytes_in_use(), before + (256 << 10));
}

class Endurance : public OnEachDevice {
 protected:
  // The first tenth fills the caches.
  void expect_no_growth(int rounds, const std::function<void(int)>& work) const {
    size_t before = 0;
    for (int round = 0; round < rounds; ++round) {
      if (round % 1000 == 0) synchronize(device());
      if (round == rounds / 10) before = bytes_in_use();
      work(round);
    }
    synchronize(device());
    EXPECT_LT(bytes_in_use(), before + (128 << 10));
  }
};
INSTANTIATE_TEST_SUITE_P(On, Endurance, testing::Values("cpu", "cuda", "opencl_gpu"), device_label);

TEST_P(Endurance, AMillionExecutionsLeakNothing) {
  const fft::Plan plan({.shape = {64}, .norm = fft::Norm::ortho, .in_place = true}, device());
  const std::vector<std::complex<float>> start(64, 1);
  const Buffer data(device(), std::as_bytes(std::span(start)));
  expect_no_growth(1'000'000, [&](int /*round*/) { plan.execute(data.pointer(), data.pointer()); });
  std::vector<std::complex<float>> end(64);
  data.download(std::as_writable_bytes(std::span(end)));
  EXPECT_LT(std::abs(end[63] - start[63]), 0.1);
}

// A GPU cannot hold the workspaces of all.
TEST_P(Endurance, TenThousandPlansLeakNothing) {
  expect_no_growth(10'000, [&](int round) {
    const int64_t length = !device().info().is_gpu ? 1 + round * 7 % 600
                           : round % 10 == 0       ? 1 << 24
                                                   : 16;
    const fft::Plan plan({.shape = {length}, .in_place = true}, device());
  });
}

TEST_P(Endurance, EightThreadsPlanAtOnce) {
  const FreshCache cache;
  std::vector<std::future<double>> shares(8);
  for (int64_t i = 0; i < 8; ++i) {
    shares[i] = std::async(std::launch::async, [&, i] {
      double worst = 0;
      for (const int64_t length : {int64_t{1031}, 96 + i % 4, 40'000 + 960 * (i % 2)})
        worst = std::max(worst, share_of_bound({{8, length}, {{1}}}, device()));
      return worst;
    });
  }
  for (auto& share : shares) EXPECT_LE(share.get(), 1);
}

TEST(FullGpu, GivesAnErrorAndWorksAgainAfterwards) {
  const auto all = devices();
  if (all[0].backend != Backend::cuda) GTEST_SKIP() << "there is no cuda device";
  if (!is_full_sweep()) GTEST_SKIP() << "it needs the GPU to itself";
  const Device device(all[0].id);
  const fft::Transform transform{{1 << 22}};
  std::vector<Buffer> ballast;
  for (int64_t bytes = device.info().memory_bytes; bytes >= 1 << 20;) {
    try {
      ballast.emplace_back(device, bytes);
    } catch (const Error&) {
      bytes /= 2;
    }
  }
  EXPECT_THAT([&] { share_of_bound(transform, device); },
              fails_with(ErrorKind::out_of_memory, "memory"));
  ballast.clear();
  EXPECT_LE(share_of_bound(transform, device), 1);
}

}  // namespace
}  // namespace undula::test
