#include "io/vtk.hpp"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "core/atomic_file.hpp"

namespace undula::io {
namespace {

class VtkFile {
 public:
  // The element that points to it. Called in the order of the file.
  std::string add(const VtkArray& array) {
    blocks_.push_back(array.bytes);
    const size_t offset = std::exchange(size_, size_ + sizeof(std::uint64_t) + array.bytes.size());
    return fmt::format(
        R"(<DataArray type="{}" Name="{}" NumberOfComponents="{}" format="appended" offset="{}"/>)"
        "\n",
        array.type, array.name, array.components, offset);
  }

  void write(const std::filesystem::path& path, std::string_view type, std::string_view body,
             std::string_view more) const {
    AtomicFile file(path);
    file.write(fmt::format(
        "<?xml version=\"1.0\"?>\n<VTKFile type=\"{}\" version=\"1.0\" byte_order=\"LittleEndian\" "
        "header_type=\"UInt64\">\n{}<AppendedData encoding=\"raw\">\n_",
        type, body));
    for (const std::string_view block : blocks_) {
      const std::uint64_t size = block.size();
      file.write({reinterpret_cast<const char*>(&size), sizeof size});
      file.write(block);
    }
    file.write(fmt::format("\n</AppendedData>\n</VTKFile>\n{}", more));
    file.commit();
  }

 private:
  std::vector<std::string_view> blocks_;
  size_t size_ = 0;
};

}  // namespace

void write_vtk_cells(const std::filesystem::path& path, const std::array<std::int64_t, 3>& counts,
                     const std::array<double, 3>& origin, const std::array<double, 3>& spacing,
                     const std::vector<VtkArray>& arrays, std::string_view more) {
  VtkFile file;
  std::string body = fmt::format(
      "<ImageData WholeExtent=\"0 {0}\" Origin=\"{1}\" Spacing=\"{2}\">\n<Piece Extent=\"0 "
      "{0}\">\n<CellData>\n",
      fmt::format("{}", fmt::join(counts, " 0 ")), fmt::join(origin, " "), fmt::join(spacing, " "));
  for (const VtkArray& array : arrays) body += file.add(array);
  file.write(path, "ImageData", body + "</CellData>\n</Piece>\n</ImageData>\n", more);
}

void write_vtk_lines(const std::filesystem::path& path, const std::vector<float>& ends,
                     const VtkArray& values, std::string_view more) {
  std::vector<std::int64_t> points(ends.size() / 3);
  std::ranges::iota(points, 0);
  std::vector<std::int64_t> offsets(points.size() / 2);
  for (size_t i = 0; i < offsets.size(); ++i) offsets[i] = points[2 * i] + 2;
  VtkFile file;
  std::string body =
      fmt::format("<PolyData>\n<Piece NumberOfPoints=\"{}\" NumberOfLines=\"{}\">\n<Points>\n",
                  points.size(), offsets.size());
  body += file.add({"Points", ends, 3}) + "</Points>\n<Lines>\n";
  body += file.add({"connectivity", points});
  body += file.add({"offsets", offsets}) + "</Lines>\n<CellData>\n";
  body += file.add(values);
  file.write(path, "PolyData", body + "</CellData>\n</Piece>\n</PolyData>\n", more);
}

std::string xml_escaped(std::string_view text) {
  std::string all;
  for (const char c : text)
    all +=
        !std::string_view("<>&\"").contains(c) ? std::string(1, c) : fmt::format("&#{};", int{c});
  return all;
}

}  // namespace undula::io
