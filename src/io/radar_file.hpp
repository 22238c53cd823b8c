#pragma once

#include <undula/radar.hpp>

#include "io/recordings/formats.hpp"

namespace undula::io {

// What `undula radar` is told of a radar, its recording and the processing.
struct RadarSetup {
  signal::Radar radar;
  signal::RangeDoppler map;
  signal::Cfar cfar;
  Reading reading;
  std::filesystem::path waveform;
  std::int64_t samples = 0, pulses = 0;
  std::string order;  // The axes of a frame from slowest to fastest, as "pulse channel sample".
};

RadarSetup read_radar_setup(const std::filesystem::path& path);

signal::Waveform read_waveform(const std::filesystem::path& path);

}  // namespace undula::io
