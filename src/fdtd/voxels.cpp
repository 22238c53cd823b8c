#include "fdtd/voxels.hpp"

#include <unordered_map>

#include "fdtd/cells.hpp"

namespace undula::fdtd {
namespace {

class VoxelSolid final : public Solid {
 public:
  VoxelSolid(const Voxels& voxels, const Box& box, Materials& materials, const Blame& blame)
      : counts_(voxels.counts), indices_(voxels.indices) {
    blame.require(std::ranges::min(counts_) > 0, "has no cells");
    const bool is_named = !voxels.materials.empty();
    const size_t given = is_named ? voxels.indices.size() : voxels.permittivities.size();
    blame.require(std::cmp_equal(given, checked_product(counts_)), "has {} values for {} cells",
                  given, fmt::join(counts_, " x "));
    for (int a = 0; a < 3; ++a)
      per_metre_[a] = static_cast<double>(counts_[a]) / (box.high[a] - box.low[a]);
    for (const std::string& name : voxels.materials)
      materials_.push_back(name.empty() ? kNoMaterial : materials.number(name, blame));
    if (!is_named) number_permittivities(voxels.permittivities, materials, blame);
    const auto [least, most] = std::ranges::minmax(indices_);
    blame.require(least >= 0 && most < std::ssize(materials_),
                  "has the index {}, but only {} materials", least < 0 ? least : most,
                  materials_.size());
    has_metal = std::ranges::contains(materials_, Materials::kMetal);
  }

  Cover cover(const Box& box) const override {
    Cells cells;
    int varies = 0;
    for (int a = 0; a < 3; ++a) {
      cells.low[a] = index(a, box.low[a]);
      cells.high[a] = index(a, box.high[a]) + 1;
      if (box.low[a] < bounds.low[a] || box.high[a] > bounds.high[a]) varies |= 1 << a;
    }
    const int first = material(cells.low);
    for (int64_t z = cells.low[2]; z < cells.high[2]; ++z) {
      for (int64_t y = cells.low[1]; y < cells.high[1]; ++y) {
        for (int64_t x = cells.low[0]; x < cells.high[0]; ++x) {
          if (material({x, y, z}) == first) continue;
          for (int a = 0; a < 3; ++a) varies |= cells.extent(a) > 1 ? 1 << a : 0;
          return {varies, first};
        }
      }
    }
    return {varies, first};
  }

  void trace(int axis, const Point& point, double end, std::vector<Piece>& pieces) const override {
    Index3 at;
    for (int a = 0; a < 3; ++a) {
      if (a != axis && (point[a] < bounds.low[a] || point[a] > bounds.high[a])) return;
      at[a] = index(a, point[a]);
    }
    const auto face = [&](int64_t i) {
      return bounds.low[axis] + static_cast<double>(i) / per_metre_[axis];
    };
    for (const int64_t last = index(axis, end); at[axis] <= last; ++at[axis]) {
      if (material(at) != kNoMaterial)
        pieces.push_back({face(at[axis]), face(at[axis] + 1), material(at)});
    }
  }

  int material_at(const Point& point) const override {
    if (are_apart({point, point}, bounds)) return kNoMaterial;
    return material({index(0, point[0]), index(1, point[1]), index(2, point[2])});
  }

 private:
  void number_permittivities(const std::vector<float>& values, Materials& materials,
                             const Blame& blame) {
    std::unordered_map<float, std::int32_t> known;
    own_indices_.reserve(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      if (i > 0 && values[i] == values[i - 1]) {
        own_indices_.push_back(own_indices_.back());
        continue;
      }
      const auto [found, is_new] = known.try_emplace(values[i], known.size());
      if (is_new) {
        blame.require_positive(values[i], "permittivity");
        materials_.push_back(materials.add({.permittivity = {values[i], values[i], values[i]}}));
      }
      own_indices_.push_back(found->second);
    }
    indices_ = own_indices_;
  }

  int64_t index(int axis, double place) const {
    const double cell = (place - bounds.low[axis]) * per_metre_[axis];
    return static_cast<int64_t>(std::clamp(cell, 0.0, static_cast<double>(counts_[axis] - 1)));
  }

  int material(const Index3& at) const {
    return materials_[indices_[(at[2] * counts_[1] + at[1]) * counts_[0] + at[0]]];
  }

  Index3 counts_;
  Point per_metre_{};
  std::span<const std::int32_t> indices_;
  std::vector<std::int32_t> own_indices_;
  std::vector<int> materials_;
};

}  // namespace

std::unique_ptr<Solid> make_voxels(const Voxels& voxels, const Box& bounds, Materials& materials,
                                   const Blame& blame) {
  return std::make_unique<VoxelSolid>(voxels, bounds, materials, blame);
}

}  // namespace undula::fdtd
