#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace undula {

// Threefry-2x32 with 20 rounds (Salmon, Moraes, Dror and Shaw, 2011): random words as a function of
// a key and a counter. A Word is a uint32_t or a symbolic one.
template <class Word>
std::array<Word, 2> threefry(const std::array<Word, 2>& key, const std::array<Word, 2>& counter) {
  using std::rotl;
  constexpr std::array kRotations{13, 15, 26, 6, 17, 29, 16, 24};
  const std::array<Word, 3> keys{key[0], key[1], key[0] ^ key[1] ^ 0x1bd11bdaU};
  Word x = counter[0] + keys[0];
  Word y = counter[1] + keys[1];
  for (std::uint32_t block = 1; block <= 5; ++block) {
    for (std::uint32_t round = 4 * block - 4; round < 4 * block; ++round) {
      x = x + y;
      y = rotl(y, kRotations[round % 8]) ^ x;
    }
    x = x + keys[block % 3];
    y = y + (keys[(block + 1) % 3] + block);
  }
  return {x, y};
}

}  // namespace undula
