#pragma once

#include <cstddef>
#include <string>

#include "runtime/shared_library.hpp"

namespace undula::runtime::cuda {

// NVRTC. It needs no GPU and no driver, and any number of threads may compile at once.
class Compiler {
 public:
  // Opens the newest NVRTC whose code a driver of this major version runs.
  explicit Compiler(int newest_major);

  std::string version() const;

  // Machine code for a compute capability such as 90, or PTX if this NVRTC is older than that.
  std::string compile(const std::string& source, int capability) const;

 private:
  using Program = void*;
  using SizeOf = int (*)(Program, std::size_t*);
  using BytesOf = int (*)(Program, char*);

  int newest_known_up_to(int capability) const;

  SharedLibrary library_;
  int (*version_)(int*, int*) = library_["nvrtcVersion"];
  int (*count_targets_)(int*) = library_["nvrtcGetNumSupportedArchs"];
  int (*targets_)(int*) = library_["nvrtcGetSupportedArchs"];
  int (*create_)(Program*, const char*, const char*, int, const char* const*,
                 const char* const*) = library_["nvrtcCreateProgram"];
  int (*destroy_)(Program*) = library_["nvrtcDestroyProgram"];
  int (*compile_)(Program, int, const char* const*) = library_["nvrtcCompileProgram"];
  SizeOf log_size_ = library_["nvrtcGetProgramLogSize"];
  BytesOf log_ = library_["nvrtcGetProgramLog"];
  SizeOf cubin_size_ = library_["nvrtcGetCUBINSize"];
  BytesOf cubin_ = library_["nvrtcGetCUBIN"];
  SizeOf ptx_size_ = library_["nvrtcGetPTXSize"];
  BytesOf ptx_ = library_["nvrtcGetPTX"];
};

}  // namespace undula::runtime::cuda
