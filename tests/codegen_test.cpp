#include <gmock/gmock.h>

#include <numbers>

#include "codegen/print.hpp"
#include "core/integers.hpp"
#include "fft/math/twiddle.hpp"
#include "runtime/driver.hpp"
#include "support/emulator.hpp"
#include "support/fixtures.hpp"

namespace undula::test {
namespace {

using namespace codegen;
using testing::HasSubstr;
using testing::Not;

TEST(Simplifier, PutsAQuotientAndItsRemainderBackTogether) {
  Builder builder("k", {.threads = 256});
  const Value t = builder.thread_index();
  EXPECT_EQ((t / 37 * 37 + t % 37).id, t.id);
  EXPECT_EQ(((t + 512) / 256).constant(), 2);
  EXPECT_EQ(((t + 512) % 256).id, t.id);
}

TEST(Simplifier, DecidesComparisonsFromRanges) {
  Builder builder("k", {.threads = 64});
  const Value t = builder.thread_index();
  EXPECT_EQ((t + 64 < 139).constant(), 1);
  EXPECT_EQ((t + 192 < 139).constant(), 0);
  EXPECT_FALSE((t + 128 < 139).constant());
}

TEST(Simplifier, DropsTheArithmeticOnZeros) {
  const auto operations = [](int nonzero) {
    Builder builder("k");
    const auto data = builder.memory("data", Space::global, Type::float32);
    const auto place = [&](int i, bool exists) {
      return Place{data, builder.integer(i) * 2, builder.truth(exists)};
    };
    fft::butterfly(
        16, [&](int i) { return load_complex(place(i, i < nonzero)); },
        [&](int i, Complex value) { store_complex(place(i, true), value); });
    return count_arithmetic(builder.finish());
  };
  EXPECT_EQ(operations(1), 0);
  // The first layer of 8 complex sums and 8 differences goes.
  EXPECT_EQ(operations(8), operations(16) - 32);
}

TEST(Printer, NarrowsOnlyIntegersThatAreProvedToFit) {
  const auto source = [](bool by_group) {
    Builder builder("k", {.threads = 32});
    const auto data = builder.memory("data", Space::global, Type::float32);
    const Value index = (by_group ? builder.group_index() : builder.thread_index()) * 1000;
    builder.store({data, index}, std::array{builder.constant(Type::float32, 1)});
    return print_cuda(builder.finish());
  };
  EXPECT_THAT(source(true), HasSubstr("(long)"));
  EXPECT_THAT(source(false), Not(HasSubstr("long")));
}

// Split radix takes (8/3) n log2 n - (28/9) n + 6 - (2/9) (-1)^log2 n additions, and with fused
// multiply-adds its multiplications are free (Linzer and Feig, 1993).
TEST(Butterfly, TakesAsFewOperationsAsSplitRadixHasAdditions) {
  for (int bits = 2; bits <= 6; ++bits) {
    const int n = 1 << bits;
    const int additions = (24 * n * bits - 16 * n + 18 - (bits % 2 == 0 ? 2 : -2)) / 9;
    EXPECT_EQ(fft::butterfly_operations(n), additions) << n;
  }
}

TEST(Butterfly, OfAPrimeIsNoDearerThanPairedSums) {
  for (int p = 3; p < 100; p += 2) {
    if (is_prime(p)) {
      EXPECT_LE(fft::butterfly_operations(p), (p - 1) * (p + 3)) << p;
    }
  }
}

// Runs a kernel of one group whose only parameter is an array.
template <class T>
std::vector<std::complex<T>> run(const Kernel& kernel, std::vector<std::complex<T>> data) {
  const Device device = emulated_device(hopper_limits());
  const Buffer buffer(device, std::as_bytes(std::span(data)));
  device.driver().compile(kernel)->launch(
      kernel.shape.cluster, std::array<runtime::Argument, 1>{buffer.pointer()}, nullptr);
  buffer.download(std::as_writable_bytes(std::span(data)));
  return data;
}

std::complex<double> root(int64_t k, int64_t n) {
  return std::complex<double>(std::polar(1.0L, -2 * std::numbers::pi_v<long double> * (k % n) / n));
}

TEST(Butterfly, OfAnyRadixEqualsTheDefiningSum) {
  for (int n = 1; n <= 100; ++n) {
    Builder builder("k");
    const auto data = builder.memory("data", Space::global, Type::float64);
    const auto place = [&](int i) { return Place{data, builder.integer(i) * 2}; };
    fft::butterfly(
        n, [&](int i) { return load_complex(place(i)); },
        [&](int i, Complex value) { store_complex(place(i), value); });
    std::vector<std::complex<double>> input(n);
    for (int j = 0; j < n; ++j) input[j] = {std::sin(j * j + 1.0), std::cos(3.0 * j)};
    const auto output = run(builder.finish(), input);
    for (int k = 0; k < n; ++k) {
      std::complex<double> sum;
      for (int j = 0; j < n; ++j) sum += input[j] * root(int64_t{j} * k, n);
      ASSERT_LT(std::abs(output[k] - sum), 1e-15 * 4 * n) << "radix " << n << ", output " << k;
    }
  }
}

template <class T>
double worst_computed_root(int64_t n, Type type) {
  constexpr int kCount = 1000;
  const int64_t step = n / kCount;
  Builder builder("k", {.threads = kCount});
  const auto data = builder.memory("data", Space::global, type);
  const Value t = builder.thread_index();
  store_complex({data, t * 2}, fft::computed_root(t * step, n, type));
  const auto roots = run(builder.finish(), std::vector<std::complex<T>>(kCount));
  double worst = 0;
  for (int i = 0; i < kCount; ++i) {
    worst = std::max(worst, std::abs(std::complex<double>(roots[i]) - root(i * step, n)));
  }
  return worst;
}

TEST(ComputedRoot, IsWithinThreeRoundings) {
  for (const int64_t n : {int64_t{1000}, int64_t{1} << 20, int64_t{1000003}, int64_t{3} << 31}) {
    EXPECT_LT(worst_computed_root<float>(n, Type::float32), 3 * 0x1p-24) << n;
    EXPECT_LT(worst_computed_root<double>(n, Type::float64), 3 * 0x1p-53) << n;
  }
}

// Each thread passes a point to its neighbour, which is in the next group if there is a cluster.
struct Relay {
  int cluster = 1;
  bool start_barrier = true;
  bool barrier = true;
  int overshoot = 0;
  int shared_points = 32;
  int threads_writing = 32;

  void operator()() const {
    Builder builder("k", {.threads = 32, .cluster = cluster});
    const auto data = builder.memory("data", Space::global, Type::float32);
    const auto shared = builder.shared_memory(Type::float32, int64_t{2} * shared_points);
    const Value t = builder.thread_index();
    const Value mine = (builder.group_index() * 32 + t) * 2;
    const auto synchronize = [&] {
      if (cluster == 1) return builder.barrier();
      builder.cluster_arrive();
      builder.cluster_wait();
    };
    const Complex point = load_complex({data, mine + 2 * overshoot});
    if (start_barrier) synchronize();
    const Value owner = cluster > 1 ? (builder.group_index() + 1) % cluster : Value{};
    store_complex({shared, (t + 1) % 32 * 2, t < threads_writing, owner}, point);
    barrier ? synchronize() : cluster > 1 ? builder.barrier() : void();
    store_complex({data, mine}, load_complex({shared, t * 2}));
    std::vector<std::complex<float>> input(size_t{32} * cluster);
    input[0] = 7;
    EXPECT_EQ(run(builder.finish(), input)[cluster > 1 ? 33 : 1], 7.0F);
  }
};

TEST(Emulator, RunsSoundKernels) {
  Relay{}();
  Relay{.cluster = 2}();
}

TEST(Emulator, CatchesFaults) {
  const auto fault = [](const std::string& text) { return fails_with(ErrorKind::internal, text); };
  EXPECT_THAT(Relay{.barrier = false}, fault("barrier is missing"));
  EXPECT_THAT((Relay{.cluster = 2, .barrier = false}), fault("barrier is missing"));
  EXPECT_THAT((Relay{.cluster = 2, .start_barrier = false}), fault("may not have started"));
  EXPECT_THAT(Relay{.overshoot = 1}, fault("out of bounds"));
  EXPECT_THAT(Relay{.shared_points = 31}, fault("out of bounds"));
  EXPECT_THAT(Relay{.threads_writing = 31}, fault("never written"));
  EXPECT_THAT(Relay{.cluster = 17}, fault("past the limits"));
}

class Control : public OnEachDevice {};

TEST_P(Control, LoopsAndBranchesRunAsWritten) {
  Builder builder("k", {.threads = 8});
  const auto data = builder.memory("data", Space::global, Type::float32);
  const Value t = builder.thread_index();
  builder.loop(t, [&](Value i) {
    builder.branch(equal(i % 2, 1), [&] {
      builder.store({data, t},
                    std::array{builder.load({data, t}, 1)[0] + convert(i, Type::float32)});
    });
  });
  std::vector<float> sums(8);
  const Buffer buffer(device(), std::as_bytes(std::span(sums)));
  const auto function = device().driver().compile(builder.finish());
  function->launch(1, std::array<runtime::Argument, 1>{buffer.pointer()}, nullptr);
  buffer.download(std::as_writable_bytes(std::span(sums)));
  // The first m odd numbers add up to m^2.
  EXPECT_THAT(sums, testing::ElementsAre(0, 0, 1, 1, 4, 4, 9, 9));
}

INSTANTIATE_TEST_SUITE_P(On, Control,
                         testing::Values("cuda", "opencl_gpu", "opencl_cpu", "emulated_h100"),
                         device_label);

}  // namespace
}  // namespace undula::test
