#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "core/error.hpp"

namespace undula::fdtd {

// Begins the messages about one part of a scene, as in  patch.toml:14: sheet "feed".
class Blame {
 public:
  Blame(const std::string& origin, std::string_view kind, const std::string& name = {})
      : subject_(fmt::format("{}{}{}{}", origin, origin.empty() ? "" : ": ", kind,
                             name.empty() ? "" : fmt::format(" \"{}\"", name))) {}

  template <class... Args>
  std::string say(fmt::format_string<Args...> message, Args&&... args) const {
    return subject_ + " " + fmt::format(message, std::forward<Args>(args)...);
  }

  template <class... Args>
  void require(bool condition, fmt::format_string<Args...> message, Args&&... args) const {
    if (!condition)
      throw Error(ErrorKind::invalid_input, say(message, std::forward<Args>(args)...));
  }

  void require_positive(double number, std::string_view what) const {
    require(number > 0 && std::isfinite(number), "needs a positive {}, not {}", what, number);
  }

  void require_not_negative(double number, std::string_view what) const {
    require(number >= 0 && std::isfinite(number), "needs a {} of 0 or more, not {}", what, number);
  }

  void require_axis(int axis) const { require(0 <= axis && axis < 3, "has no axis {}", axis); }

 private:
  std::string subject_;
};

inline constexpr std::string_view kAxisNames = "xyz";

}  // namespace undula::fdtd
