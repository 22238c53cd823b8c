#pragma once

#include <undula/radar.hpp>

namespace undula::signal {

// Refuses a waveform that cannot be matched.
Waveform tapered(Waveform waveform, const Window& taper);

}  // namespace undula::signal
