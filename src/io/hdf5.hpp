#pragma once

#include <filesystem>
#include <memory>
#include <undula/results.hpp>

namespace undula::io {

// An HDF5 file, which appears when it is committed. Units are attributes, and coordinates are
// dimension scales. Complex numbers have the members r and i, as h5py has them.
class Hdf5File final : public Sink {
 public:
  using Attribute = std::variant<std::string, std::int64_t, double, std::vector<std::int64_t>,
                                 std::vector<double>>;

  explicit Hdf5File(const std::filesystem::path& path);
  ~Hdf5File() override;

  void put(Dataset dataset) override;
  // On a dataset or a group, which is made if need be.
  void annotate(const std::string& path, const std::string& name, const Attribute& value);
  void commit();

 private:
  struct Open;
  std::unique_ptr<Open> open_;
};

// What the names of the files that go with one begin with. None can then take its own place.
inline std::filesystem::path beside(const std::filesystem::path& file) {
  const bool is_usual = file.extension() == ".h5" || file.extension() == ".hdf5";
  return is_usual ? file.parent_path() / file.stem() : file;
}

}  // namespace undula::io
