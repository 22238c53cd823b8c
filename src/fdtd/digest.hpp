#pragma once

#include <undula/scene.hpp>

namespace undula::fdtd {

// A fingerprint of all in a scene that bears on its results. Checkpoints hold it, so a member that
// is added to a scene must leave it unchanged while it has its default.
std::uint64_t digest(const Scene& scene);

}  // namespace undula::fdtd
