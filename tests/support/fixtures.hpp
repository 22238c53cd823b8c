#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <optional>
#include <undula/undula.hpp>

namespace undula::test {

// Runs a test on each kind of device, and skips it, by name, where that kind is missing.
class OnEachDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  const Device& device() const { return *device_; }

 private:
  std::optional<Device> device_;
};

inline bool is_full_sweep() { return std::getenv("UNDULA_FULL_SWEEP") != nullptr; }

inline const std::vector<std::string> kRealDevices{"cpu", "cuda", "opencl_gpu", "opencl_cpu"};
inline const std::vector<std::string> kAllDevices{"cpu",        "cuda",          "opencl_gpu",
                                                  "opencl_cpu", "emulated_h100", "emulated_small"};

inline std::string device_label(const testing::TestParamInfo<std::string>& info) {
  return info.param;
}

// An empty cache folder for the life of this object.
class FreshCache {
 public:
  FreshCache();
  ~FreshCache();
  FreshCache(const FreshCache&) = delete;
  FreshCache& operator=(const FreshCache&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::vector<std::filesystem::path> entries() const;

 private:
  std::filesystem::path path_;
  std::optional<std::string> previous_;
};

// Matches a call that throws an Error of this kind, whose message has `text` in it.
inline auto fails_with(ErrorKind kind, const std::string& text) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::kind, kind),
                     testing::Property(&Error::what, testing::HasSubstr(text))));
}

}  // namespace undula::test
