#pragma once

#include "settings.hpp"

namespace undula::cli {

void run_channel(const Settings& settings);

}  // namespace undula::cli
