#pragma once

#include <dlfcn.h>
#include <link.h>

#include <filesystem>
#include <string>
#include <vector>

#include "core/error.hpp"

namespace undula::runtime {

// The program or library that this code is in.
inline std::filesystem::path own_file() {
  Dl_info own{};
  link_map* map = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_file), &own, reinterpret_cast<void**>(&map),
          RTLD_DL_LINKMAP);
  std::error_code ignored;
  return map == nullptr || *map->l_name == '\0'
             ? std::filesystem::read_symlink("/proc/self/exe", ignored)
             : std::filesystem::absolute(map->l_name, ignored);
}

// A library opened at run time, and left open: drivers do not survive being unloaded.
class SharedLibrary {
 public:
  // Opens the first of `names` that can be opened. `what` names it for the user.
  SharedLibrary(std::string what, const std::vector<std::string>& names) : what_(std::move(what)) {
    for (const std::string& name : names) {
      handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
      if (handle_ != nullptr) return;
    }
    fail(ErrorKind::device, "{} ({}) was not found", what_, names.front());
  }

  // Becomes a pointer to a function of whichever type it initialises.
  struct Symbol {
    void* address;
    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  Symbol operator[](const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) fail(ErrorKind::device, "{} is too old: it lacks {}", what_, name);
    return {address};
  }

 private:
  std::string what_;
  void* handle_ = nullptr;
};

}  // namespace undula::runtime
