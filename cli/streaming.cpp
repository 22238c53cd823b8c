#include "streaming.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/integers.hpp"
#include "core/units.hpp"

namespace undula::cli {

io::Reading with_options(io::Reading reading, const Settings& settings) {
  if (!settings.format.empty()) reading.format = settings.format;
  if (settings.channels > 0) reading.channels = settings.channels;
  if (!settings.sample_rate.empty()) {
    reading.sample_rate = parse_quantity(settings.sample_rate, "Hz");
    require(std::isfinite(reading.sample_rate) && reading.sample_rate > 0,
            "--rate must be positive");
  }
  reading.columns = settings.columns;
  reading.decimal = settings.decimal.empty() ? '\0' : settings.decimal[0];
  reading.is_iq = settings.is_iq;
  return reading;
}

Device device_for(const Settings& settings, const io::Recording& recording) {
  constexpr int64_t kLeastForGpu = 1 << 26;
  const char* const preferred = std::getenv("UNDULA_DEVICE");
  const bool is_free = settings.device == "auto" && (preferred == nullptr || *preferred == '\0');
  const bool is_small = std::ranges::contains(recording.shape, io::Recording::kUnknown) ||
                        checked_product(recording.shape) < kLeastForGpu;
  return Device(is_free && is_small ? "cpu" : settings.device);
}

Settings with_checked_outputs(Settings settings, const std::string& input, bool may_replace_input) {
  namespace fs = std::filesystem;
  std::vector<fs::path> taken;
  for (std::string* output : {&settings.output, &settings.plot, &settings.detections}) {
    if (output->empty()) continue;
    if (*output == "-") *output = "/dev/stdout";
    std::error_code ignored;
    const fs::path place = fs::exists(*output, ignored) && !fs::is_regular_file(*output, ignored)
                               ? fs::path(*output)
                               : fs::weakly_canonical(fs::absolute(*output), ignored);
    require(!std::ranges::contains(taken, place) || place == "/dev/null",
            "two outputs would go to {}", *output);
    taken.push_back(place);
    for (const std::string& kept : {settings.input, input, settings.config, settings.waveform}) {
      require((may_replace_input && output == &settings.output) ||
                  !fs::is_regular_file(kept, ignored) || !fs::equivalent(kept, *output, ignored),
              "an output would replace {}", kept);
    }
  }
  return settings;
}

void ProgressBar::show(int64_t done_bytes) {
  constexpr int kWidth = 30;
  const auto done = static_cast<double>(done_bytes);
  const double rate =
      done / std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (total_ == 0)
    return line_.show(fmt::format("{}, {}", with_unit(done, "B"), with_unit(rate, "B/s")));
  const double share = std::min(1.0, done / static_cast<double>(total_));
  line_.show(fmt::format("[{:<{}}] {:3.0f}%, {}, {} left",
                         std::string(static_cast<size_t>(share * kWidth), '#'), kWidth, 100 * share,
                         with_unit(rate, "B/s"),
                         duration_text((1 - share) * static_cast<double>(total_) / rate)));
}

}  // namespace undula::cli
