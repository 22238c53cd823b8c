#include "io/xdmf.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/atomic_file.hpp"
#include "io/vtk.hpp"

namespace undula::io {

// XDMF has no complex numbers.
void XdmfIndex::note(const Dataset& dataset) {
  const std::string group = dataset.path.substr(0, dataset.path.rfind('/'));
  const std::string name = dataset.path.substr(group.size() + 1);
  if (name == "time" && dataset.shape[0] == 1) films_[group].times.push_back(dataset.real()[0]);
  if (dataset.shape.size() != 4 || dataset.is_complex || !films_.contains(group)) return;
  films_[group].shape.assign(dataset.shape.begin() + 1, dataset.shape.end());
  films_[group].component_bytes[name] = dataset.numbers.index() == 0 ? 8 : 4;
}

std::vector<std::filesystem::path> XdmfIndex::write(const std::filesystem::path& hdf5) const {
  std::vector<std::filesystem::path> files;
  for (const auto& [group, film] : films_) {
    if (film.component_bytes.empty()) continue;
    const std::string shape = fmt::format("{}", fmt::join(film.shape, " "));
    const auto item = [&, &group = group](const std::string& name, const std::string& sizes,
                                          int bytes) {
      return fmt::format(
          R"(<DataItem Dimensions="{}" NumberType="Float" Precision="{}" Format="HDF">{}:/{}/{}</DataItem>)",
          sizes, bytes, xml_escaped(hdf5.filename().string()), xml_escaped(group), name);
    };
    std::string text =
        "<?xml version=\"1.0\"?>\n<Xdmf Version=\"2.0\"><Domain>\n<Grid Name=\"fields\" "
        "GridType=\"Collection\" CollectionType=\"Temporal\">\n";
    for (size_t frame = 0; frame < film.times.size(); ++frame) {
      text += fmt::format(
          "<Grid GridType=\"Uniform\"><Time Value=\"{}\"/>\n<Topology TopologyType=\"3DRectMesh\" "
          "Dimensions=\"{}\"/>\n<Geometry GeometryType=\"VXVYVZ\">\n",
          film.times[frame], shape);
      for (int a = 0; a < 3; ++a)
        text += item(std::string(1, "xyz"[a]), std::to_string(film.shape[2 - a]), 8) + "\n";
      text += "</Geometry>\n";
      for (const auto& [name, bytes] : film.component_bytes) {
        text +=
            fmt::format(
                R"(<Attribute Name="{0}" Center="Node"><DataItem ItemType="HyperSlab" Dimensions="{1}"><DataItem Dimensions="3 4" Format="XML">{2} 0 0 0 1 1 1 1 1 {1}</DataItem>{3}</DataItem></Attribute>)",
                name, shape, frame,
                item(name, fmt::format("{} {}", film.times.size(), shape), bytes)) +
            "\n";
      }
      text += "</Grid>\n";
    }
    std::string name = group;
    std::ranges::replace(name, '/', '-');
    files.push_back(hdf5.parent_path() / fmt::format("{}-{}.xdmf", hdf5.stem().string(), name));
    write_file(files.back(), {text, "</Grid>\n</Domain></Xdmf>\n"});
  }
  return files;
}

}  // namespace undula::io
