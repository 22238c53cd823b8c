#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

// VTK's XML files, with their numbers appended raw.
namespace undula::io {

struct VtkArray {
  template <class T>
  VtkArray(std::string label, const std::vector<T>& numbers, int width = 1)
      : name(std::move(label)),
        type((std::is_floating_point_v<T> ? "Float"
              : std::is_signed_v<T>       ? "Int"
                                          : "UInt") +
             std::to_string(8 * sizeof(T))),
        components(width),
        bytes(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(T)) {}

  std::string name, type;
  int components;
  std::string_view bytes;
};

// `more` is XML of the caller's own, which goes at the end.
void write_vtk_cells(const std::filesystem::path& path, const std::array<std::int64_t, 3>& counts,
                     const std::array<double, 3>& origin, const std::array<double, 3>& spacing,
                     const std::vector<VtkArray>& arrays, std::string_view more = {});

// Each line has its own two points.
void write_vtk_lines(const std::filesystem::path& path, const std::vector<float>& ends,
                     const VtkArray& values, std::string_view more = {});

std::string xml_escaped(std::string_view text);

}  // namespace undula::io
