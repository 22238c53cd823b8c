#pragma once

#include <optional>

#include "io/field_pictures.hpp"
#include "io/hdf5.hpp"
#include "io/xdmf.hpp"

namespace undula::io {

// The files of an FDTD run: HDF5, and beside it those for ParaView, Touchstone and its plot.
class ResultFiles final : public Sink {
 public:
  // Either path may be empty.
  ResultFiles(std::filesystem::path output, const std::filesystem::path& pictures);

  void put(Dataset dataset) override;
  // Gives the names of the files, but for the pictures.
  std::vector<std::filesystem::path> commit();

 private:
  std::filesystem::path output_;
  std::optional<Hdf5File> hdf5_;
  std::optional<FieldPictures> pictures_;
  XdmfIndex index_;
  Results ports_;
};

}  // namespace undula::io
