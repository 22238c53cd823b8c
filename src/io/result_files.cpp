#include "io/result_files.hpp"

#include "io/touchstone.hpp"

namespace undula::io {

ResultFiles::ResultFiles(std::filesystem::path output, const std::filesystem::path& pictures)
    : output_(std::move(output)) {
  if (!pictures.empty()) pictures_.emplace(pictures);
  if (output_.empty()) return;
  hdf5_.emplace(output_).annotate("/", "format", "undula fdtd");
  hdf5_->annotate("/", "version", std::int64_t{1});
}

void ResultFiles::put(Dataset dataset) {
  if (pictures_) pictures_->show(dataset);
  if (!hdf5_) return;
  index_.note(dataset);
  if (dataset.path.starts_with("ports/")) ports_.put(dataset);
  hdf5_->put(std::move(dataset));
}

std::vector<std::filesystem::path> ResultFiles::commit() {
  if (!hdf5_) return {};
  hdf5_->commit();
  std::vector<std::filesystem::path> files = index_.write(output_);
  files.insert(files.begin(), output_);
  if (!ports_.datasets.contains("ports/s")) return files;
  for (const auto& file : write_scattering(beside(output_), ports_)) files.push_back(file);
  return files;
}

}  // namespace undula::io
