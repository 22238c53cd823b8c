#pragma once

#include <optional>

#include "io/field_pictures.hpp"
#include "io/gprmax/model.hpp"

namespace undula::io::gprmax {

// The files that gprMax would write: for MODEL.out and several traces, MODEL1.out and so on, and
// MODEL_merged.out. Snapshots and views of the geometry go beside them.
class Files final : public Sink {
 public:
  // Either path may be empty.
  Files(const Model& model, std::filesystem::path output, const std::filesystem::path& pictures);

  void put(Dataset dataset) override;
  // Gives the names of the main files.
  std::vector<std::filesystem::path> commit() const;

 private:
  std::filesystem::path beside(const std::string& suffix) const;
  std::string number_of(int trace) const {
    return model_.traces > 1 ? std::to_string(trace + 1) : "";
  }
  std::vector<float> samples(const std::string& output, const Index3& at, int trace) const;
  void write_trace(const std::filesystem::path& path, int trace) const;
  void write_merged(const std::filesystem::path& path) const;
  void write_snapshot(const Model::View& view, int stride, int trace) const;
  std::filesystem::path write_view(const Model::View& view) const;

  const Model& model_;
  std::filesystem::path output_;
  std::optional<FieldPictures> pictures_;
  std::map<std::string, std::vector<float>> probes_;  // By the probe's name and component.
  std::vector<Dataset> frame_;
};

}  // namespace undula::io::gprmax
