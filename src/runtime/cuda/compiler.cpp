#include "runtime/cuda/compiler.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <memory>

namespace undula::runtime::cuda {
namespace {

// NVIDIA's wheels, in a site-packages folder that holds this code too.
std::vector<std::string> wheel_folders() {
  std::error_code ignored;
  std::filesystem::path folder = own_file();
  while (folder.has_relative_path() && !folder.filename().string().ends_with("-packages"))
    folder = folder.parent_path();
  std::vector<std::string> folders;
  if (!folder.has_relative_path()) return folders;
  for (const auto& package : std::filesystem::directory_iterator(folder / "nvidia", ignored))
    folders.push_back(package.path().string() + "/lib/");
  return folders;
}

std::vector<std::string> library_names(int newest_major) {
  std::vector<std::string> folders{""};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char* root = std::getenv(variable)) folders.push_back(std::string(root) + "/lib64/");
  }
  folders.emplace_back("/usr/local/cuda/lib64/");
  std::ranges::copy(wheel_folders(), std::back_inserter(folders));
  std::vector<std::string> names;
  for (int major = std::max(newest_major, 11); major >= 11; --major) {
    for (const std::string& folder : folders) {
      names.push_back(fmt::format("{}libnvrtc.so.{}{}", folder, major, major == 11 ? ".2" : ""));
    }
  }
  return names;
}

}  // namespace

Compiler::Compiler(int newest_major)
    : library_("CUDA's run-time compiler", library_names(newest_major)) {}

std::string Compiler::version() const {
  int major = 0;
  int minor = 0;
  version_(&major, &minor);
  return fmt::format("{}.{}", major, minor);
}

int Compiler::newest_known_up_to(int capability) const {
  int count = 0;
  count_targets_(&count);
  std::vector<int> targets(count);
  targets_(targets.data());
  std::erase_if(targets, [capability](int target) { return target > capability; });
  if (targets.empty()) {
    fail(ErrorKind::device, "NVRTC {} is too new for a GPU of compute capability {}.{}", version(),
         capability / 10, capability % 10);
  }
  return *std::max_element(targets.begin(), targets.end());
}

std::string Compiler::compile(const std::string& source, int capability) const {
  const int target = newest_known_up_to(capability);
  const bool native = target == capability;
  Program program = nullptr;
  if (create_(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr) != 0) {
    fail(ErrorKind::out_of_memory, "NVRTC could not start");
  }
  const std::unique_ptr<Program, int (*)(Program*)> owner(&program, destroy_);
  const auto fetch = [&](SizeOf size_of, BytesOf bytes_of) {
    std::size_t size = 0;
    size_of(program, &size);
    std::string bytes(size, '\0');
    bytes_of(program, bytes.data());
    return bytes;
  };
  const std::string architecture = fmt::format("-arch={}_{}", native ? "sm" : "compute", target);
  std::vector<const char*> options{architecture.c_str(), "-fmad=false", "-w"};
  int major = 0;
  int minor = 0;
  version_(&major, &minor);
  // Leaves out built-in declarations that we never use, which saves time on every kernel.
  if (std::pair{major, minor} >= std::pair{12, 4}) options.push_back("-minimal");
  // Ours is cache enough.
  if (std::pair{major, minor} >= std::pair{12, 9}) options.push_back("-no-cache");
  if (compile_(program, static_cast<int>(options.size()), options.data()) != 0) {
    fail(ErrorKind::device, "NVRTC {} could not compile a kernel: {}", version(),
         fetch(log_size_, log_).substr(0, 2000).c_str());
  }
  return native ? fetch(cubin_size_, cubin_) : fetch(ptx_size_, ptx_);
}

}  // namespace undula::runtime::cuda
