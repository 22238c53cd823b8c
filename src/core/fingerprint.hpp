#pragma once

#include <cstdint>
#include <string_view>

namespace undula {

// FNV-1a, which goes on from `hash`. Stored files depend on it staying the same from one release to
// the next, which std::hash does not promise.
constexpr std::uint64_t fingerprint(std::string_view bytes,
                                    std::uint64_t hash = 0xcbf29ce484222325) {
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

}  // namespace undula
