// Several ranks give what one does. Here they are threads; the Python tests start them by mpirun.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/integers.hpp"
#include "support/busy_scenes.hpp"
#include "support/fixtures.hpp"
#include "support/samples.hpp"
#include "support/scenes.hpp"
#include "support/threads_as_ranks.hpp"

namespace undula::test {
namespace {

using distributed::Box;
using Sizes = std::vector<int64_t>;

std::vector<double> part_in(const std::vector<double>& whole, const Sizes& shape, const Box& box) {
  const int64_t count = checked_product(shape);
  const int64_t parts = std::ssize(whole) / count;
  std::vector<double> part;
  for (int64_t i = 0; i < std::ssize(whole); ++i) {
    bool is_inside = true;
    int64_t rest = i / parts;
    for (size_t d = shape.size(); d-- > 0; rest /= shape[d])
      is_inside = is_inside && box.low[d] <= rest % shape[d] && rest % shape[d] < box.high[d];
    if (is_inside) part.push_back(whole[i]);
  }
  return part;
}

// Cuts a box in two anywhere, again and again.
std::vector<Box> random_boxes(const Sizes& shape, int count, std::mt19937& random) {
  std::vector<Box> boxes{{Sizes(shape.size()), shape}};
  while (std::ssize(boxes) < count) {
    Box& cut = boxes[random() % boxes.size()];
    Box other = cut;
    const size_t axis = random() % shape.size();
    cut.high[axis] = other.low[axis] =
        cut.low[axis] + static_cast<int64_t>(random() % (cut.high[axis] - cut.low[axis] + 1));
    boxes.push_back(other);
  }
  return boxes;
}

void expect_random_transform(const Device& device, unsigned seed, int64_t points) {
  std::mt19937 random(seed);
  const int count = 1 + static_cast<int>(random() % 6);
  distributed::Transform t{.shape = Sizes(1 + random() % 3), .precision = Precision::float64};
  for (int64_t& size : t.shape)
    size = std::lround(std::pow(points, 1.0 / static_cast<double>(t.shape.size())) *
                       (0.1 + 0.01 * static_cast<double>(random() % 100))) +
           1;
  t.kind = static_cast<fft::Kind>(t.shape.size() > 1 ? random() % 3 : 0);
  t.direction = static_cast<fft::Direction>(random() % 2);
  t.norm = static_cast<fft::Norm>(random() % 4);
  t.decomposition = static_cast<distributed::Decomposition>(random() % 3);
  t.is_transposed = t.shape.size() > 1 && random() % 3 == 0;
  std::array shapes{t.shape, t.shape};
  std::array<std::vector<double>, 2> wholes;
  std::array<std::vector<Box>, 2> boxes;
  for (const int side : {0, 1}) {
    const bool is_real = static_cast<int>(t.kind) == 1 + side;
    if (t.kind != fft::Kind::complex && !is_real) shapes[side].back() = t.shape.back() / 2 + 1;
    for (const auto value : noise(checked_product(shapes[side]) * (is_real ? 1 : 2)))
      wholes[side].push_back(value.real());
    if (random() % 2 == 0 && !(side == 1 && t.is_transposed))
      boxes[side] = random_boxes(shapes[side], count, random);
  }
  fft::Plan({t.shape, {}, t.precision, t.direction, t.norm, false, t.kind}, Device("cpu"))
      .execute(wholes[0], wholes[1]);
  std::atomic<size_t> outputs = 0;
  on_ranks(count, [&](const std::shared_ptr<Ranks>& ranks) {
    if (seed % 2 == 1) ranks->local_size = 1;  // As if each had a host of its own.
    distributed::Transform own = t;
    if (!boxes[0].empty()) own.input = boxes[0][ranks->rank];
    if (!boxes[1].empty()) own.output = boxes[1][ranks->rank];
    const distributed::Plan plan(own, ranks, device, {.threads = 1});
    const std::vector<double> expected =
        part_in(wholes[1], shapes[1], own.output.value_or(plan.output_box()));
    std::vector<double> found(expected.size());
    plan.execute(part_in(wholes[0], shapes[0], own.input.value_or(plan.input_box())), found);
    outputs += found.size();
    EXPECT_LT(found.empty() ? 0 : error_of(found, expected), 1e-13) << "seed " << seed << "\n"
                                                                    << plan.describe();
  });
  EXPECT_EQ(outputs, wholes[1].size()) << "seed " << seed;
}

TEST(Distributed, TransformsOfRandomBoxesAreThoseOfOneRank) {
  for (unsigned seed = 0; seed < (is_full_sweep() ? 440U : 406U); ++seed)
    expect_random_transform(Device("cpu"), seed, seed < 400 ? 3000 : 6'000'000);
}

TEST(Distributed, BoxesThatDoNotFitAreRefusedOnAllRanks) {
  const auto expect = [](const std::function<distributed::Transform(int)>& describe,
                         const char* cause) {
    on_ranks(2, [&](const std::shared_ptr<Ranks>& ranks) {
      EXPECT_THAT([&] { distributed::Plan(describe(ranks->rank), ranks, Device("cpu")); },
                  fails_with(ErrorKind::invalid_input, cause));
    });
  };
  expect(
      [](int rank) {
        return distributed::Transform{.shape = {8}, .input = Box{{3 * rank}, {4 + 4 * rank}}};
      },
      "ranks 0 and 1 overlap");
  expect(
      [](int rank) {
        return distributed::Transform{.shape = {8}, .output = Box{{5 * rank}, {4 + 4 * rank}}};
      },
      "hold 7 of the 8");
  expect([](int rank) { return distributed::Transform{.shape = {8 + rank}}; },
         "different transforms");
}

Results on_several(int count, const fdtd::Scene& scene, const Device& device,
                   const fdtd::Options& options = {}) {
  Results results;
  on_ranks(count, [&](const std::shared_ptr<Ranks>& ranks) {
    fdtd::Options own = options;
    own.ranks = ranks;
    fdtd::run(scene, results, device, own);
  });
  return results;
}

// Sums over ranks may round otherwise.
void expect_alike(const Results& found, const Results& expected, const std::string& what) {
  ASSERT_EQ(found.datasets.size(), expected.datasets.size()) << what;
  for (const auto& [path, dataset] : expected.datasets) {
    if (found[path].numbers == dataset.numbers) continue;
    const bool is_summed = path.find("probes/") != path.npos || path.find("energy") != path.npos ||
                           path.find("port") != path.npos;
    EXPECT_TRUE(is_summed) << path << " differs with " << what;
    EXPECT_LT(largest_error(found[path].complex(), dataset.complex()), 1e-5)
        << path << " with " << what;
  }
}

std::vector<std::pair<std::string, fdtd::Scene>> scenes_to_share(double more_planes) {
  std::vector<std::pair<std::string, fdtd::Scene>> scenes;
  for (Trial trial : kTrials) {
    trial.cells[2] += trial.contents == Contents::many_materials ? 0 : more_planes;
    scenes.emplace_back(trial.name, busy_scene(trial.contents, trial.cells, trial.precision))
        .second.timing.steps = 50;
  }
  scenes.emplace_back("Bloch", scenes[4].second).second.boundaries.bloch_vector = {40, 0, 25};
  fdtd::Scene& lit = scenes.emplace_back("plane wave", scenes[1].second).second;
  const fdtd::Point& end = lit.mesh.domain.high;
  lit.sources.push_back(
      {fdtd::PlaneWave{
           .box = fdtd::Box{thrice(4e-3), {end[0] - 4e-3, end[1] - 4e-3, end[2] - 4e-3}},
           .direction = {1, 0.3, 1},
           .field = {1, 0, -1}},
       lit.sources[0].waveform});
  lit.monitors.push_back({"far", fdtd::FarField{.frequencies = {5e9}}});
  return scenes;
}

TEST(Distributed, FieldsHaveTheBitsOfOneRank) {
  for (const double more_planes : {4.0, 260.0}) {
    for (const auto& [name, scene] : scenes_to_share(more_planes)) {
      const Results alone = results_of(scene);
      for (const int count : more_planes > 100 ? std::vector{2} : std::vector{2, 3, 7})
        expect_alike(on_several(count, scene, Device("cpu")), alone,
                     fmt::format("{} on {} ranks", name, count));
    }
  }
}

TEST(Distributed, ACheckpointResumesOnAnotherNumberOfRanks) {
  for (const auto& [name, scene] : scenes_to_share(4)) {
    const Results unbroken = results_of(scene);
    fdtd::Options options{.checkpoint =
                              testing::TempDir() + fmt::format("undula-{}.checkpoint", getpid())};
    for (const auto& stop : {std::array{3, 12}, {1, 24}}) {
      options.progress = [&](const fdtd::Progress& now) { return now.step < stop[1]; };
      on_several(stop[0], scene, Device("cpu"), options);
      ASSERT_TRUE(std::filesystem::exists(options.checkpoint));
    }
    options.progress = {};
    expect_alike(on_several(4, scene, Device("cpu"), options), unbroken, name);
    fdtd::remove_checkpoint(options.checkpoint);
  }
}

class Shared : public OnEachDevice {};
INSTANTIATE_TEST_SUITE_P(On, Shared, testing::Values("cuda", "opencl_gpu", "opencl_cpu"),
                         device_label);

TEST_P(Shared, TransformsGoThroughTheHost) {
  for (unsigned seed = 0; seed < (device().info().is_gpu ? 12 : 2); ++seed)
    expect_random_transform(device(), seed, seed < 6 ? 300 : 6'000'000);
}

TEST_P(Shared, FieldsHaveTheBitsOfOneRank) {
  for (const auto& [name, scene] : scenes_to_share(device().info().is_gpu ? 400 : 4)) {
    if (name == "everything" || name == "Bloch")
      expect_alike(on_several(2, scene, device()), results_of(scene, device()), name);
  }
}

}  // namespace
}  // namespace undula::test
