#pragma once

#include "settings.hpp"

namespace undula::cli {

void run_command(const Settings& settings);

// Each has a file of its own.
void run_channel(const Settings& settings);
void run_fdtd(const Settings& settings);
void run_fft(const Settings& settings);
void run_radar(const Settings& settings);

}  // namespace undula::cli
