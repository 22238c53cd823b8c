// The accuracy that docs/fft.md promises, through the public interface. UNDULA_FULL_SWEEP=1 turns
// the quick samples into the full lists.
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <mutex>
#include <numeric>
#include <utility>

#include "core/integers.hpp"
#include "core/jobs.hpp"
#include "fft/transform.hpp"
#include "runtime/cpu/targets.hpp"
#include "support/draws.hpp"
#include "support/emulator.hpp"
#include "support/exact.hpp"
#include "support/fixtures.hpp"
#include "support/plans.hpp"
#include "support/reference.hpp"

namespace undula::test {
namespace {

using fft::Transform;

void expect_within_bounds(const std::vector<Transform>& transforms, const Device& device) {
  std::mutex mutex;
  std::pair<double, std::string> worst;
  run_jobs(transforms.size(), [&](size_t i) {
    const std::string name = describe(transforms[i]);
    try {
      const double share =
          share_of_bound(transforms[i], device, {.threads = i % 3 == 0 ? 3 : 1}, i % 7 == 6);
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
    transform.input.strides = draws.strides(shape);
    transform.output.strides = transform.in_place ? transform.input.strides : draws.strides(shape);
  }
  return transforms;
}

// In place, a real axis is the contiguous one, and its rows are padded to hold half a spectrum.
void make_kind(Transform& transform, fft::Kind kind, Draws& draws) {
  if (axes_of(transform).empty()) transform.axes = {{-1}};
  transform.kind = kind;
  transform.orthogonal = draws.below(2) == 0;
  for (const size_t axis : axes_of(transform)) {
    if (kind == fft::Kind::dct1 && transform.shape[axis] == 1) transform.shape[axis] = 2;
  }
  if (!transform.in_place || takes_reals(transform) == gives_reals(transform)) return;
  transform.in_place = axes_of(transform).back() + 1 == transform.shape.size();
  if (!transform.in_place) return;
  const Shape half = natural_shape(transform, false);
  Shape strides(half.size(), 1);
  for (size_t d = half.size() - 1; d-- > 0;)
    strides[d] = strides[d + 1] * half[d + 1] * (d + 2 == half.size() ? 2 : 1);
  (takes_reals(transform) ? transform.input : transform.output).strides = strides;
}

fft::Kind kind_number(size_t i) { return static_cast<fft::Kind>(1 + i % 13); }

// Any mixture of what can be fused to a transform.
void add_hooks(Transform& t, Draws& draws) {
  const auto sometimes = [&] { return draws.below(3) == 0; };
  const auto multiplier = [&](const Shape& shape, bool may_be_complex) {
    fft::Multiplier result{may_be_complex && !sometimes(), Shape(shape.size())};
    int64_t stride = 1;
    for (size_t d = shape.size(); d-- > 0;) {
      if (!sometimes()) result.strides[d] = std::exchange(stride, stride * shape[d]);
    }
    return result;
  };
  if (t.kind <= fft::Kind::real_to_complex && draws.below(2) == 0)
    t.spectrum = multiplier(natural_shape(t, false), true);
  t.in_place = false;
  t.input = t.output = {};
  if (sometimes()) t.result = static_cast<fft::Result>(1 + draws.below(2));
  for (fft::Layout* layout : {&t.input, &t.output}) {
    const bool is_input = layout == &t.input;
    const bool is_real = is_input ? takes_reals(t) : gives_reals(t);
    layout->shape = natural_shape(t, is_real);
    for (const size_t axis : axes_of(t)) {
      int64_t& size = layout->shape[axis];
      if (sometimes())
        size = is_input && sometimes() ? size + 3 : size - draws.below((size + 1) / 2);
    }
    if (sometimes()) layout->strides = draws.strides(layout->shape);
    if (sometimes()) layout->multiplier = multiplier(layout->shape, !is_real);
    // Powers of integers would overflow a half.
    if (t.precision == Precision::float32 && sometimes()) {
      layout->element = static_cast<Element>(is_input ? 1 + draws.below(5) : 2 + draws.below(4));
    }
    if (!is_real && (is_input || t.result == fft::Result::value) && layout->strides.empty() &&
        sometimes()) {
      layout->imaginary_offset =
          (checked_product(layout->shape) + draws.below(3)) * (sometimes() ? -1 : 1);
    }
  }
}

class Accuracy : public OnEachDevice {
 protected:
  bool is_cpu() const { return GetParam() == "cpu"; }
  bool is_emulated() const { return GetParam().starts_with("emulated"); }
  // Compiling for PoCL takes a second or more for each kernel.
  int sample_size() const {
    return is_cpu() ? 200 : GetParam() == "opencl_cpu" ? 4 : is_emulated() ? 28 : 40;
  }
};

TEST_P(Accuracy, HoldsForLengthsUpTo4096) {
  Draws draws(1);
  std::vector<int64_t> lengths(is_full_sweep() ? (is_cpu() ? 4096 : 256) : sample_size() / 2);
  std::ranges::iota(lengths, 1);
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

TEST_P(Accuracy, HoldsForEveryKindAndLength) {
  Draws draws(6);
  std::vector<Transform> transforms;
  int count = std::max(13, sample_size() * (is_full_sweep() ? 8 : 2));
  if (is_emulated()) count = 13 * (is_full_sweep() ? 70 : 40);
  if (is_cpu()) count = 13 * 70;
  for (int i = 0; i < count; ++i) {
    const int64_t n = i % 10 == 9  ? draws.length(3000, is_emulated() ? 4e4 : 3e5)
                      : i % 2 == 0 ? 1 + i / 26
                                   : draws.length(30, 3000);
    Transform& transform =
        transforms.emplace_back(draws.dressed({ceil_div(2048, n) + draws.below(3), n}, {1}));
    make_kind(transform, kind_number(i), draws);
  }
  expect_within_bounds(transforms, device());
}

TEST_P(Accuracy, HoldsForEveryKindInAnyLayout) {
  Draws draws(7);
  auto transforms = of_shapes(sample_size() * (is_emulated()     ? 8
                                               : is_full_sweep() ? 3
                                                                 : 1),
                              1e5, false, draws);
  for (size_t i = 0; i < transforms.size(); ++i) {
    Transform& t = transforms[i];
    make_kind(t, kind_number(i % 2 == 0 ? i : i / 2 % 2), draws);
    if (t.in_place || draws.below(2) == 0) continue;
    t.input.strides = draws.strides(natural_shape(t, takes_reals(t)));
    t.output.strides = draws.strides(natural_shape(t, gives_reals(t)));
  }
  expect_within_bounds(transforms, device());
}

TEST_P(Accuracy, HoldsWithWhateverIsFused) {
  Draws draws(8);
  auto transforms = of_shapes(sample_size() * (is_emulated()                 ? 16
                                               : is_cpu() || is_full_sweep() ? 5
                                                                             : 2),
                              1e5, false, draws);
  for (size_t i = 0; i < transforms.size(); ++i) {
    make_kind(transforms[i], i % 4 == 3 ? kind_number(i / 4) : static_cast<fft::Kind>(i % 4),
              draws);
    add_hooks(transforms[i], draws);
  }
  expect_within_bounds(transforms, device());
}

TEST_P(Accuracy, HoldsForOtherPlansWithWhateverIsFused) {
  if (!is_cpu() && !is_emulated()) GTEST_SKIP() << "compiling every plan takes too long";
  Draws draws(9);
  auto transforms = of_shapes(is_full_sweep() ? 3000 : 200, 1e4, false, draws);
  transforms.push_back(
      {.shape = {2636}, .kind = fft::Kind::real_to_complex, .spectrum = {{true, {1}}}});
  for (size_t i = 0; i + 1 < transforms.size(); ++i) {
    make_kind(transforms[i], i % 4 == 3 ? kind_number(i / 4) : static_cast<fft::Kind>(i % 4),
              draws);
    add_hooks(transforms[i], draws);
  }
  const auto target = fft::make_target(device());
  run_jobs(transforms.size(), [&](size_t i) {
    for (const auto& solution :
         of_each_kind(problem_for(transforms[i], device().info(), 1), *target, 12))
      expect_accurate(transforms[i], solution, *target);
  });
}

// With so small a cache, problems that the emulator can manage are worth a pipeline.
TEST(PipelineAccuracy, HoldsWithWhateverIsFused) {
  DeviceInfo limits = hopper_limits();
  limits.cache_bytes = 400 << 10;
  limits.units = 2;
  const auto target = fft::make_target(emulated_device(limits));
  Draws draws(10);
  std::vector<Transform> transforms;
  for (int i = 0; i < (is_full_sweep() ? 600 : 40); ++i) {
    const int64_t batch = 5 + draws.below(4);
    Transform& t = transforms.emplace_back(
        i % 2 == 0 ? draws.dressed({batch, draws.length(6000, 18000)}, {1})
                   : draws.dressed({batch, draws.length(70, 140), draws.length(70, 140)}, {1, 2}));
    make_kind(t, i % 7 == 3 ? kind_number(i / 7) : static_cast<fft::Kind>(i % 3), draws);
    if (i % 5 > 1) add_hooks(t, draws);
  }
  std::atomic<size_t> piped = 0;
  run_jobs(transforms.size(), [&](size_t i) {
    const auto all = of_each_kind(problem_for(transforms[i], limits, 1), *target, 100);
    const auto found = std::find_if(all.rbegin(), all.rend(),
                                    [](const auto& plan) { return plan->recipe.is_pipeline; });
    if (found == all.rend()) return;
    expect_accurate(transforms[i], *found, *target);
    ++piped;
  });
  EXPECT_GT(piped, transforms.size() / 3);
}

INSTANTIATE_TEST_SUITE_P(On, Accuracy, testing::ValuesIn(kAllDevices), device_label);

// Each fills two vectors' lanes and a part of a third.
std::vector<Transform> short_real_batches(Draws& draws) {
  std::vector<Transform> transforms;
  for (int64_t n = 2; n <= 32; ++n) {
    for (int i = 0; i < 8; ++i) {
      transforms.push_back({{37, n},
                            {{1}},
                            static_cast<Precision>(i % 2),
                            static_cast<fft::Direction>(i / 2 % 2),
                            draws.below(2) == 0 ? fft::Norm::ortho : fft::Norm::backward,
                            draws.below(3) == 0});
      make_kind(transforms.back(), i < 4 ? fft::Kind::real_to_complex : fft::Kind::complex_to_real,
                draws);
    }
  }
  return transforms;
}

TEST(CpuAccuracy, HoldsWithEachInstructionSet) {
  for (const int64_t instruction_set : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(instruction_set);
    const Device device("cpu");
    EXPECT_EQ(device.info().driver, hwy::TargetName(instruction_set));
    Draws draws(5);
    std::vector<int64_t> lengths(is_full_sweep() ? 4096 : 130);
    std::ranges::iota(lengths, 1);
    expect_within_bounds(of_lengths(lengths, draws), device);
    expect_within_bounds(short_real_batches(draws), device);
    expect_within_bounds(of_shapes(50, 3e5, false, draws), device);
    expect_within_bounds(of_shapes(50, 1e5, true, draws), device);
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace undula::test
