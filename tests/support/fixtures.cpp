#include "support/fixtures.hpp"

#include <cstdlib>

#include "core/error.hpp"
#include "support/emulator.hpp"

namespace undula::test {
namespace {

constexpr const char* kCacheVariable = "UNDULA_CACHE_DIR";

}  // namespace

void OnEachDevice::SetUp() {
  const std::string& kind = GetParam();
  if (kind.starts_with("emulated")) {
    device_ = emulated_device(kind == "emulated_h100" ? hopper_limits() : small_opencl_limits());
    return;
  }
  if (kind == "cpu") {
    device_.emplace(kind);
    return;
  }
  for (const DeviceInfo& info : devices()) {
    if (info.id.starts_with(kind.substr(0, kind.find('_'))) &&
        info.is_gpu != kind.ends_with("cpu")) {
      device_.emplace(info.id);
      return;
    }
  }
  GTEST_SKIP() << "there is no " << kind << " device";
}

FreshCache::FreshCache() {
  std::string name = std::filesystem::temp_directory_path() / "undula-test-XXXXXX";
  ensure(mkdtemp(name.data()) != nullptr, "a temporary folder can be made");
  path_ = name;
  if (const char* previous = std::getenv(kCacheVariable)) previous_ = previous;
  setenv(kCacheVariable, path_.c_str(), 1);
}

FreshCache::~FreshCache() {
  previous_ ? setenv(kCacheVariable, previous_->c_str(), 1) : unsetenv(kCacheVariable);
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::vector<std::filesystem::path> FreshCache::entries() const {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path_)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  return files;
}

}  // namespace undula::test
