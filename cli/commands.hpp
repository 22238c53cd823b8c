#pragma once

#include "settings.hpp"

namespace undula::cli {

void run_command(const Settings& settings);

}  // namespace undula::cli
