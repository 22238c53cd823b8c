#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <string>

namespace undula::cli {

inline std::string duration_text(double seconds) {
  if (seconds < 100) return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 2 : 0);
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

// On standard error: one line that changes on a terminal, and a new one now and then in a log.
class ProgressLine {
 public:
  explicit ProgressLine(bool quiet) : quiet_(quiet) {}
  ~ProgressLine() { clear(); }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void show(const std::string& text) {
    const auto now = std::chrono::steady_clock::now();
    if (quiet_ || now - shown_ < std::chrono::milliseconds(is_terminal_ ? 200 : 10'000)) return;
    shown_ = now;
    is_open_ = is_terminal_;
    std::fputs((is_terminal_ ? "\r" + text + "\x1b[K" : text + "\n").c_str(), stderr);
  }

  void clear() {
    if (is_open_) std::fputs("\r\x1b[K", stderr);
    is_open_ = false;
  }

 private:
  bool quiet_;
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  bool is_open_ = false;
  std::chrono::steady_clock::time_point shown_ = std::chrono::steady_clock::now();
};

}  // namespace undula::cli
