#pragma once

#include "io/recordings/formats.hpp"
#include "progress_line.hpp"
#include "settings.hpp"

// What the commands that read recordings share.
namespace undula::cli {

// What the command line says goes before what `reading` has.
io::Reading with_options(io::Reading reading, const Settings& settings);

// A GPU takes longer to start than the CPU takes for a small file.
Device device_for(const Settings& settings, const io::Recording& recording);

// Refuses outputs that are each other or the input, and gives "-" its real name.
Settings with_checked_outputs(Settings settings, const std::string& input, bool may_replace_input);

// As "[#####     ] 52%, 1.3 GB/s". A total of 0 is not known.
class ProgressBar {
 public:
  ProgressBar(bool quiet, std::int64_t total_bytes) : line_(quiet), total_(total_bytes) {}
  void show(std::int64_t done_bytes);

 private:
  ProgressLine line_;
  std::int64_t total_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace undula::cli
