#include "fdtd/raster.hpp"

#include <sys/mman.h>

#include <bit>

#include "core/jobs.hpp"
#include "fdtd/subpixel.hpp"

namespace undula::fdtd {
namespace {

// Calls visit(cell number) in the order of memory.
template <class Visit>
void for_each_number(const Grid& grid, const Cells& cells, const Visit& visit) {
  const int r = grid.rotation;
  const Index3 strides = grid.strides();
  const int64_t first = grid.cell_number(cells.low);
  for (int64_t z = 0; z < cells.extent((r + 2) % 3); ++z) {
    for (int64_t y = 0; y < cells.extent((r + 1) % 3); ++y) {
      const int64_t row = first + z * strides[(r + 2) % 3] + y * strides[(r + 1) % 3];
      for (int64_t x = row, end = row + cells.extent(r); x < end; ++x) visit(x);
    }
  }
}

// Halves a box until what is in it is simple.
class Painter {
 public:
  Painter(const Grid& grid, const Materials& materials, Subpixel subpixel,
          std::span<std::uint32_t> cells, Palettes& palettes)
      : grid_(grid),
        materials_(materials),
        subpixel_(std::move(subpixel)),
        cells_(cells),
        palettes_(palettes) {}

  void paint(const Cells& cells, const Layers& around) {
    const Layers layers = around.within(subpixel_.reach(cells));
    if (layers.solids.empty()) {
      const std::uint32_t kind = pure_kind({layers.ground, layers.ground, layers.ground,
                                            layers.ground, layers.ground, layers.ground});
      return for_each_number(grid_, cells, [&](int64_t cell) { cells_[cell] = kind; });
    }
    int longest = 0;
    for (int a = 0; a < 3; ++a) {
      if (cells.extent(a) > cells.extent(longest)) longest = a;
      if (cells.extent(a) == 1 || (layers.varies >> a & 1) != 0 || touches_walls(cells, a))
        continue;
      paint(cells.along(a, cells.low[a], cells.low[a] + 1), layers);
      const int64_t stride = grid_.strides()[a];
      return for_each_number(grid_, cells.along(a, cells.low[a] + 1, cells.high[a]),
                             [&](int64_t cell) { cells_[cell] = cells_[cell - stride]; });
    }
    constexpr int64_t kSampledAtOnce = 4096;
    if (cells.count() <= kSampledAtOnce && !layers.has_metal() &&
        std::ranges::none_of(layers.solids, &Solid::is_smooth))
      return sample(cells, layers);
    if (cells.count() == 1) {
      cells_[grid_.cell_number(cells.low)] =
          palettes_.kind([&](int c) { return subpixel_.medium(layers, c, cells.low); });
      return;
    }
    const int64_t middle = (cells.low[longest] + cells.high[longest]) / 2;
    paint(cells.along(longest, cells.low[longest], middle), layers);
    paint(cells.along(longest, middle, cells.high[longest]), layers);
  }

  std::uint32_t pure_kind(const std::array<int, 6>& materials) {
    auto& [known, kind] =
        recent_[(materials[0] + 5 * materials[1] + 11 * materials[2]) % recent_.size()];
    if (known != materials)
      kind = palettes_.kind([&](int c) { return Medium::of(materials_, materials[c], c); });
    known = materials;
    return kind;
  }

  bool is_magnetic = false;

 private:
  // The line at a magnetic wall has no cell after it.
  bool touches_walls(const Cells& cells, int a) const {
    return cells.high[a] > grid_.axes[a].cells();
  }

  void sample(const Cells& cells, const Layers& layers) {
    std::array<std::array<std::vector<double>, 2>, 3> places;
    for (int a = 0; a < 3; ++a) {
      for (int64_t i = cells.low[a]; i < cells.high[a]; ++i) {
        for (const int half : {0, 1})
          places[a][half].push_back(subpixel_.sample_place(a, i, half == 1));
      }
    }
    const Index3 strides = grid_.strides();
    const int64_t origin = grid_.cell_number({});
    cells.for_each([&](const Index3& at) {
      std::array<int, 6> materials{};
      for (int c = 0; c < 6; ++c) {
        const auto place = [&](int a) {
          return places[a][is_half(c, a) ? 1 : 0][at[a] - cells.low[a]];
        };
        materials[c] = c < 3 || is_magnetic ? layers.material_at({place(0), place(1), place(2)})
                                            : Materials::kVacuum;
      }
      cells_[origin + at[0] * strides[0] + at[1] * strides[1] + at[2] * strides[2]] =
          pure_kind(materials);
    });
  }

  const Grid& grid_;
  const Materials& materials_;
  Subpixel subpixel_;
  std::span<std::uint32_t> cells_;
  Palettes& palettes_;
  std::vector<std::pair<std::optional<std::array<int, 6>>, std::uint32_t>> recent_{256};
};

}  // namespace

Raster::Raster(const Grid& grid, const Slab& slab, const Materials& materials, int background,
               int threads)
    : grid_(grid),
      slab_(slab),
      is_held_(grid.axes[slab.axis].stored()),
      materials_(materials),
      background_(background),
      threads_(threads) {
  const Axis& last = grid.axes[slab.axis];
  for (int64_t plane = slab.first; plane < slab.end; ++plane)
    is_held_[last.home(plane - last.ghosts).first + last.ghosts] = true;
  const size_t count = grid.strides()[slab.axis] * last.stored();
  // The system zeroes its pages when a job first touches them.
  const size_t bytes = count * sizeof(std::uint32_t);
  void* const pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  memory_ = {static_cast<std::uint32_t*>(pages), [bytes](void* start) { munmap(start, bytes); }};
  cells = {memory_.get(), count};
  palettes.kind([&](int c) { return Medium::of(materials, background, c); });
}

void Raster::in_jobs(const std::function<void(const Cells&, Palettes&)>& job) {
  const Cells all = grid_.all();
  const auto side = [&](int a) { return a == grid_.rotation ? 512 : a == slab_.axis ? 16 : 32; };
  std::vector<Cells> parts;
  Cells{{},
        {ceil_div(all.high[0], side(0)), ceil_div(all.high[1], side(1)),
         ceil_div(all.high[2], side(2))}}
      .for_each([&](const Index3& at) {
        parts.push_back(
            all.within({{at[0] * side(0), at[1] * side(1), at[2] * side(2)},
                        {(at[0] + 1) * side(0), (at[1] + 1) * side(1), (at[2] + 1) * side(2)}}));
      });
  // Jobs are cut alike however many ranks there are, for the cuts may change the rounding.
  std::erase_if(parts, [&](const Cells& part) {
    const auto first = is_held_.begin() + slab_.plane_of(part.low);
    return std::count(first, first + part.extent(slab_.axis), true) == 0;
  });
  std::vector<Palettes> own(parts.size());
  run_jobs(parts.size(), [&](size_t i) { job(parts[i], own[i]); }, threads_);
  std::vector<std::vector<std::uint32_t>> merged(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    std::vector<std::uint32_t> media;
    for (const Medium& medium : own[i].media.values) media.push_back(palettes.media.number(medium));
    for (Kind kind : own[i].kinds.values) {
      for (std::uint32_t& medium : kind) medium = media[medium];
      merged[i].push_back(palettes.kinds.number(kind));
    }
  }
  run_jobs(
      parts.size(),
      [&](size_t i) {
        own[i] = {};
        if (merged[i] == std::vector{0U}) return;
        for_each_number(grid_, parts[i],
                        [&](int64_t cell) { cells[cell] = merged[i][cells[cell]]; });
      },
      threads_);
}

void Raster::paint(const std::vector<std::unique_ptr<Solid>>& solids, bool conformal) {
  Layers layers{background_};
  for (const auto& solid : solids) layers.solids.push_back(solid.get());
  bool is_magnetic = false;
  for (int m = 0; m < materials_.count(); ++m)
    is_magnetic |= materials_[m].permeability != Point{1, 1, 1} ||
                   materials_[m].magnetic_conductivity != Point{};
  in_jobs([&](const Cells& part, Palettes& own) {
    Painter painter(grid_, materials_, {grid_, materials_, conformal, is_magnetic}, cells, own);
    painter.is_magnetic = is_magnetic;
    painter.paint(part, layers);
  });
}

void Raster::paint(const EdgeMaterials& edges) {
  const Index3 lines{std::ssize(grid_.axes[0].lines), std::ssize(grid_.axes[1].lines),
                     std::ssize(grid_.axes[2].lines)};
  for (const auto& numbers : edges) {
    require(std::ssize(numbers) == Cells{{}, lines}.count(),
            "the edge materials have {} entries for {} mesh lines", numbers.size(),
            fmt::join(lines, " x "));
    const auto [least, most] = std::ranges::minmax(numbers);
    require(least >= -1 && most < materials_.count() - Materials::kFirstOwn,
            "the edge materials name material {}, which the scene lacks",
            least < -1 ? least : most);
  }
  const Index3 strides = grid_.strides();
  const int64_t origin = grid_.cell_number({});
  in_jobs([&](const Cells& part, Palettes& own) {
    Painter painter(grid_, materials_, {grid_, materials_, false, false}, cells, own);
    part.for_each([&](const Index3& at) {
      std::array<int, 6> materials{};
      for (int c = 0; c < 6; ++c) {
        const int number = edges[c][(at[2] * lines[1] + at[1]) * lines[0] + at[0]];
        materials[c] = number < 0 ? Materials::kMetal : number + Materials::kFirstOwn;
      }
      cells[origin + at[0] * strides[0] + at[1] * strides[1] + at[2] * strides[2]] =
          painter.pure_kind(materials);
    });
  });
}

Index3 Raster::home(Index3 at) const {
  for (int a = 0; a < 3; ++a)
    at[a] = std::clamp<int64_t>(grid_.axes[a].home(at[a]).first, 0, grid_.axes[a].indices() - 1);
  return at;
}

const Medium& Raster::medium(int component, const Index3& at) const {
  return palettes.media
      .values[palettes.kinds.values[cells[grid_.cell_number(home(at))]][component]];
}

Medium Raster::shared_medium(int component, const Index3& at) const {
  using Words = std::array<std::uint32_t, sizeof(Medium) / 4>;
  const Words own = owns(at) ? std::bit_cast<Words>(medium(component, at)) : Words();
  std::vector<double> numbers(own.begin(), own.end());
  slab_.ranks.reduce(numbers, Ranks::Reduction::sum);
  Words words;
  std::ranges::copy(numbers, words.begin());
  return std::bit_cast<Medium>(words);
}

void Raster::change(int component, const Index3& at, const std::function<void(Medium&)>& how) {
  if (!grid_.is_free(component, at) || !holds(at)) return;
  Medium changed = medium(component, at);
  how(changed);
  std::uint32_t& cell = cells[grid_.cell_number(home(at))];
  Kind kind = palettes.kinds.values[cell];
  kind[component] = palettes.media.number(changed);
  cell = palettes.kinds.number(kind);
}

// The planes come last, so that they bring their own ghosts.
void Raster::fill_ghosts() {
  for (const bool of_planes : {false, true}) {
    const Axis& last = grid_.axes[slab_.axis];
    for (int64_t plane = 0; plane < last.stored(); ++plane) {
      const int64_t z = plane - last.ghosts;
      const bool is_ghost = last.home(z).first != z;
      if (of_planes ? !is_ghost || plane < slab_.first || plane >= slab_.end : !is_held_[plane])
        continue;
      Cells filled = grid_.all().along(slab_.axis, z, z + 1);
      const auto copy = [&](int a, int64_t i) {
        const int64_t shift = (grid_.axes[a].home(i).first - i) * grid_.strides()[a];
        for_each_number(grid_, filled.along(a, i, i + 1),
                        [&](int64_t cell) { cells[cell] = cells[cell + shift]; });
      };
      for (const int a : {grid_.rotation, (grid_.rotation + 1) % 3}) {
        const Axis& axis = grid_.axes[a];
        for (int64_t g = 0; g < axis.ghosts && !of_planes; ++g) {
          copy(a, -1 - g);
          copy(a, axis.cells() + g);
        }
        filled = filled.along(a, -axis.ghosts, axis.indices() + axis.ghosts);
      }
      if (of_planes) copy(slab_.axis, z);
    }
  }
}

}  // namespace undula::fdtd
