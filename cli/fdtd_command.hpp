#pragma once

#include "settings.hpp"

namespace undula::cli {

void run_fdtd(const Settings& settings);

}  // namespace undula::cli
