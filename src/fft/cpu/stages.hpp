#pragma once

#include <optional>
#include <undula/device.hpp>
#include <vector>

#include "fft/cpu/schedule.hpp"
#include "fft/tables.hpp"

namespace undula::fft::cpu {

// Memory to fetch into the cache while butterflies run, as in codelets.hpp.
template <class T>
struct Ahead {
  const T* start = nullptr;
  long step = 0, apart = 0;

  Ahead from(const T* first) const { return {first, step, apart}; }
};

// One call of a codelet: all the butterflies of one radix in a tile.
template <class T>
struct Stage {
  Codelet<T> codelet;
  std::vector<long> bases, offsets;
  std::vector<T> twiddles;
  long in_imaginary, out_imaginary;

  void run(T* in, T* out, const Ahead<T>& ahead = {}) const {
    codelet(in, in + in_imaginary, out, out + out_imaginary, bases.data(), offsets.data(),
            twiddles.data(), ahead.start, static_cast<long>(bases.size() / 3), ahead.step,
            ahead.apart);
  }
};

// A whole transform, in place in a tile. As on a GPU, each stage turns one digit of the position
// from time into frequency and leaves it where it is, so the rows end up in another order.
template <class T>
class Stages {
 public:
  // Memory that the first stage may read or the last may write, in place of the tile.
  struct Direct {
    int64_t row_step, imaginary;
  };
  struct Settings {
    bool backward = false;
    // Whether this follows a transform with the same radices, and starts from its order of rows.
    bool retraces = false;
    double scale = 1;  // Needs two stages or more.
    std::optional<Direct> in{}, out{};
  };

  Stages(const std::vector<int>& radices, int lanes, const Settings& settings);

  // `in` and `out` are null where the tile is to be used. The last stage fetches ahead.
  void run(T* in, T* tile, T* out, const Ahead<T>& ahead) const {
    if (in_tile_.empty()) return;
    T* const from = in != nullptr ? in : tile;
    T* const to = out != nullptr ? out : tile;
    const Stage<T>& first = in != nullptr ? *from_memory_ : in_tile_.front();
    const Stage<T>& last = out != nullptr ? *to_memory_ : in_tile_.back();
    if (in_tile_.size() == 1)
      return (in == nullptr ? last : out == nullptr ? first : *straight_).run(from, to, ahead);
    first.run(from, tile);
    for (size_t s = 1; s + 1 < in_tile_.size(); ++s) in_tile_[s].run(tile, tile);
    last.run(tile, to, ahead);
  }

 private:
  std::vector<Stage<T>> in_tile_;
  std::optional<Stage<T>> from_memory_, to_memory_, straight_;
};

// Untangles a tile whose row r holds point held[r], and which has point m in one more row.
template <class T>
Stage<T> untangling(const std::vector<int64_t>& held, int lanes, const Constants& weights);

// For Turn::square: a tile for each vector of columns.
template <class T>
Buffer square_twiddles(int radix, int lanes, double scale, bool backward);

// The frequency that each row holds after a transform with these radices.
std::vector<int64_t> frequency_order(const std::vector<int>& radices);

}  // namespace undula::fft::cpu
