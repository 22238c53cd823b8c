#pragma once

#include <functional>
#include <map>
#include <undula/scene.hpp>

#include "fdtd/cells.hpp"
#include "io/gprmax/commands.hpp"

namespace undula::io::gprmax {

using fdtd::Cells;
using fdtd::Index3;
using fdtd::Point;

// To the nearest whole number, with halves towards zero.
std::int64_t rounded(double number);

// Builds objects by gprMax's rules. They fill whole cells. One that is not smoothed fixes its
// cells' edges; the other edges get the mean of the cells around them.
class Geometry {
 public:
  static constexpr int kMetal = -1;
  static constexpr int kFreeSpace = 0;

  Geometry(const Command& domain, const Command& sizes);

  Point spacing{};
  Index3 cells{};
  int flat_axis = -1;  // In a 2D model.
  std::vector<fdtd::Material> materials{{.name = ""}};
  std::vector<std::string> names{"free_space"};

  // The node nearest to three of a command's numbers. It must be in the domain.
  Index3 node(const Command& command, std::size_t first) const;
  Index3 steps(const Command& command, std::size_t first) const;
  Point place(const Index3& at) const;

  void add_material(const Command& command);
  void add_poles(const Command& command);
  // Does nothing for a command that is no object.
  void add_object(const Command& command);
  // After the last object.
  void average();

  int in_cell(const Index3& at) const { return solid_[number(at)]; }
  int on_edge(int component, const Index3& at) const { return edges_[component][number(at)]; }
  // Gives an edge a material of its own.
  void change_edge(int axis, const Index3& at, const std::function<void(fdtd::Material&)>& how);
  void short_edge(int axis, const Index3& at) { edges_[axis][number(at)] = kMetal; }
  std::shared_ptr<const fdtd::EdgeMaterials> edge_materials() const;

 private:
  struct Fill {
    std::array<int, 3> materials;
    bool smooth;
  };
  int material(const Command& command, std::size_t i) const;
  Fill fill(const Command& command, std::size_t first) const;
  std::int64_t number(const Index3& at) const {
    return (at[2] * (cells[1] + 1) + at[1]) * (cells[0] + 1) + at[0];
  }
  int mean_of(std::vector<int> numbers);

  void fix_edge(int axis, const Index3& at, int material);
  void fix_face(int normal, const Index3& at, const Fill& fill);
  void fill_cell(const Index3& at, const Fill& fill);
  // The cells whose middles are inside, or their low faces if the box is flat along `normal`.
  void fill_where(const Cells& box, int normal, const Fill& fill,
                  const std::function<bool(const Point&)>& is_inside);
  Cells around(const Point& one, const Point& other, double reach) const;
  void add_triangle(const Command& command);
  void add_cylinder(const Command& command);
  void add_sector(const Command& command);

  std::map<std::string, int> numbers_{{"pec", kMetal}, {"free_space", kFreeSpace}};
  std::map<std::vector<int>, int> means_;
  std::vector<std::int32_t> solid_;
  std::vector<std::uint16_t>
      fixed_;  // For each cell, a bit for each of its edges and one for its faces.
  fdtd::EdgeMaterials edges_;
};

}  // namespace undula::io::gprmax
