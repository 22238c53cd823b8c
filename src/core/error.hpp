#pragma once

#include <fmt/core.h>

#include <string_view>
#include <undula/error.hpp>
#include <utility>

namespace undula {

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(kind, fmt::format(message, std::forward<Args>(args)...));
}

// Checks what the user gave us.
template <class... Args>
void require(bool condition, fmt::format_string<Args...> message, Args&&... args) {
  if (!condition) fail(ErrorKind::invalid_input, message, std::forward<Args>(args)...);
}

// Checks our own reasoning.
inline void ensure(bool condition, std::string_view expectation) {
  if (!condition) fail(ErrorKind::internal, "internal fault: expected that {}", expectation);
}

}  // namespace undula
