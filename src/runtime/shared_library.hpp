#pragma once

#include <dlfcn.h>

#include <string>
#include <vector>

#include "core/error.hpp"

namespace undula::runtime {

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
    operator Function*() const {  // NOLINT(google-explicit-constructor)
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
