// The accuracy that docs/fft.md promises, through the public interface. UNDULA_FULL_SWEEP=1 turns
// the quick samples into the full lists.
#include <cmath>
#include <cstdlib>
#include <mutex>
#include <numeric>
#include <random>

#include "core/integers.hpp"
#include "core/jobs.hpp"
#include "runtime/cpu/targets.hpp"
#include "support/fixtures.hpp"
#include "support/reference.hpp"

namespace undula::test {
namespace {

using fft::Transform;

bool is_full_sweep() { return std::getenv("UNDULA_FULL_SWEEP") != nullptr; }

class Draws {
 public:
  explicit Draws(unsigned seed) : random_(seed) {}

  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }
  // Evenly in the logarithm.
  int64_t between(double low, double high) {
    return std::llround(low * std::pow(high / low, static_cast<double>(below(10000)) / 10000));
  }
  // Powers of two, smooth lengths, primes and arbitrary ones in equal shares.
  int64_t length(double low, double high) {
    int64_t n = between(low, high);
    switch (below(4)) {
      case 0: return int64_t{1} << std::ilogb(static_cast<double>(n));
      case 1: return smooth_numbers(n, 2 * n, std::array{2, 3, 5, 7, 11, 13}).front();
      case 2:
        while (!is_prime(n)) ++n;
        return n;
      default: return n;
    }
  }
  Transform dressed(std::vector<int64_t> shape, std::vector<int> axes) {
    return {std::move(shape),
            std::move(axes),
            static_cast<Precision>(below(2)),
            static_cast<fft::Direction>(below(2)),
            static_cast<fft::Norm>(below(4)),
            below(2) == 0};
  }
  // The axes in any order, with gaps, some of them reversed.
  std::vector<int64_t> strides(const std::vector<int64_t>& shape) {
    std::vector<size_t> order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    for (size_t i = order.size(); i > 1; --i)
      std::swap(order[i - 1], order[below(static_cast<int64_t>(i))]);
    std::vector<int64_t> result(shape.size());
    int64_t stride = below(4) == 0 ? 2 : 1;
    for (const size_t d : order) {
      result[d] = below(4) == 0 ? -stride : stride;
      stride = stride * shape[d] + below(3);
    }
    return result;
  }

 private:
  std::mt19937_64 random_;
};

void expect_within_bounds(const std::vector<Transform>& transforms, const Device& device) {
  std::mutex mutex;
  std::pair<double, std::string> worst;
  run_jobs(transforms.size(), [&](size_t i) {
    const std::string name = describe(transforms[i]);
    try {
      const double share = share_of_bound(transforms[i], device, {.threads = i % 3 == 0 ? 3 : 1});
      EXPECT_LE(share, 1) << name;
      const std::lock_guard lock(mutex);
      worst = std::max(worst, {share, name});
    } catch (const Error& error) {
      ADD_FAILURE() << name << ": " << error.what();
    }
  });
  std::printf("%zu transforms; the worst has %.2f of its bound: %s\n", transforms.size(),
              worst.first, worst.second.c_str());
}

// Each length in both precisions.
std::vector<Transform> of_lengths(const std::vector<int64_t>& lengths, Draws& draws) {
  std::vector<Transform> transforms;
  for (const int64_t n : lengths) {
    for (const Precision precision : {Precision::float32, Precision::float64}) {
      const int64_t batch = n > 64 && draws.below(3) == 0 ? 1 : ceil_div(4096, n) + draws.below(20);
      transforms.push_back(draws.dressed({batch, n}, {1}));
      transforms.back().precision = precision;
    }
  }
  return transforms;
}

std::vector<Transform> of_shapes(int count, double most_points, bool strided, Draws& draws) {
  std::vector<Transform> transforms;
  for (int i = 0; i < count; ++i) {
    const int rank = 1 + i % 5;
    const double side = std::pow(most_points, 1.0 / rank);
    std::vector<int64_t> shape;
    std::vector<int> axes;
    for (int d = 0; d < rank; ++d) {
      shape.push_back(
          rank > 2 && draws.below(8) == 0 ? 1 : draws.length(std::max(2.0, std::sqrt(side)), side));
      if (rank == 1 || draws.below(4) != 0) axes.push_back(draws.below(2) == 0 ? d : d - rank);
    }
    Transform& transform = transforms.emplace_back(draws.dressed(shape, axes));
    if (!strided) continue;
    transform.input_strides = draws.strides(shape);
    transform.output_strides = transform.in_place ? transform.input_strides : draws.strides(shape);
  }
  return transforms;
}

class Accuracy : public OnEachDevice {
 protected:
  bool is_cpu() const { return GetParam() == "cpu"; }
  bool is_emulated() const { return GetParam().starts_with("emulated"); }
  // Compiling for PoCL takes a second or more for each kernel.
  int sample_size() const { return is_cpu() ? 200 : GetParam() == "opencl_cpu" ? 8 : 40; }
};

TEST_P(Accuracy, HoldsForLengthsUpTo4096) {
  Draws draws(1);
  std::vector<int64_t> lengths(is_full_sweep() ? (is_cpu() ? 4096 : 256) : sample_size() / 2);
  std::iota(lengths.begin(), lengths.end(), 1);
  const size_t count = !is_full_sweep() ? 2 * lengths.size() : is_cpu() ? 4096 : 756;
  while (lengths.size() < count) {
    const int64_t n = is_full_sweep() ? 257 + draws.below(3840) : draws.length(16, 4096);
    if (std::find(lengths.begin(), lengths.end(), n) == lengths.end()) lengths.push_back(n);
  }
  expect_within_bounds(of_lengths(lengths, draws), device());
}

TEST_P(Accuracy, HoldsForLargeLengths) {
  Draws draws(2);
  std::vector<Transform> transforms;
  const double longest = is_full_sweep() ? 8e6 : is_emulated() ? 1e5 : 5e5;
  for (int i = 0; i < (is_full_sweep() ? 64 : std::min(sample_size() / 2, 40)); ++i) {
    const int64_t n = draws.length(4097, longest);
    transforms.push_back(
        draws.dressed({1 + draws.below(1 + static_cast<int64_t>(longest) / n) % 40, n}, {-1}));
  }
  expect_within_bounds(transforms, device());
}

TEST_P(Accuracy, HoldsForAnyRankAndAxes) {
  Draws draws(3);
  expect_within_bounds(is_full_sweep()
                           ? of_shapes(100, 3e7, false, draws)
                           : of_shapes(sample_size(), is_emulated() ? 1e5 : 1e6, false, draws),
                       device());
}

TEST_P(Accuracy, HoldsForAnyStrides) {
  Draws draws(4);
  expect_within_bounds(of_shapes(sample_size() * (is_full_sweep() ? 2 : 1), 1e5, true, draws),
                       device());
}

INSTANTIATE_TEST_SUITE_P(On, Accuracy, testing::ValuesIn(kAllDevices), device_label);

TEST(CpuAccuracy, HoldsWithEachInstructionSet) {
  for (const int64_t instruction_set : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(instruction_set);
    const Device device("cpu");
    EXPECT_EQ(device.info().driver, hwy::TargetName(instruction_set));
    Draws draws(5);
    std::vector<int64_t> lengths(is_full_sweep() ? 4096 : 130);
    std::iota(lengths.begin(), lengths.end(), 1);
    expect_within_bounds(of_lengths(lengths, draws), device);
    expect_within_bounds(of_shapes(50, 3e5, false, draws), device);
    expect_within_bounds(of_shapes(50, 1e5, true, draws), device);
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace undula::test
