#pragma once

#include <stdexcept>
#include <string>

#define UNDULA_API __attribute__((visibility("default")))

namespace undula {

enum class ErrorKind {
  invalid_input,  ///< An argument or a file is wrong.
  device,         ///< The device is missing, lacks a feature, or failed.
  out_of_memory,  ///< Host or device memory ran out.
  io,             ///< An output could not be written.
  internal,       ///< A fault in Undula.
};

/// What Undula throws. `what()` is one sentence that names the cause.
class UNDULA_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace undula
