#pragma once

#include <filesystem>
#include <undula/results.hpp>

namespace undula::io {

// Draws FDTD results as they come, into a folder, with their paths for names. A volume is shown by
// its middle plane along z.
class FieldPictures {
 public:
  explicit FieldPictures(std::filesystem::path folder);
  void show(const Dataset& dataset);

 private:
  void show_fields(const Dataset& dataset, const std::string& group, const std::string& name);
  void show_pattern(const Dataset& dataset, const std::string& group,
                    const std::string& name) const;
  std::filesystem::path file(std::string name) const;

  std::filesystem::path folder_;
  Results kept_;  // The latest coordinates, and what a slice shows beside its metal.
  std::map<std::string, int> frames_;
};

}  // namespace undula::io
