#pragma once

#include <optional>
#include <vector>

#include "fft/cpu/schedule.hpp"
#include "fft/tables.hpp"

namespace undula::fft::cpu {

// One call of a codelet: all the butterflies of one radix in a tile.
template <class T>
struct Stage {
  Codelet<T> codelet;
  std::vector<long> bases, offsets;
  std::vector<T> twiddles;
  long in_imaginary, out_imaginary;

  void run(T* in, T* out) const {
    codelet(in, out, bases.data(), offsets.data(), twiddles.data(),
            static_cast<long>(bases.size() / 3), in_imaginary, out_imaginary);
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

  // `in` and `out` are null where the tile is to be used.
  void run(T* in, T* tile, T* out) const {
    if (in == nullptr && out == nullptr) {
      for (const Stage<T>& stage : in_tile_) stage.run(tile, tile);
    } else if (in_tile_.size() == 1) {
      const auto& only = out == nullptr ? from_memory_ : in == nullptr ? to_memory_ : straight_;
      only->run(in != nullptr ? in : tile, out != nullptr ? out : tile);
    } else {
      in != nullptr ? from_memory_->run(in, tile) : in_tile_.front().run(tile, tile);
      for (size_t s = 1; s + 1 < in_tile_.size(); ++s) in_tile_[s].run(tile, tile);
      out != nullptr ? to_memory_->run(tile, out) : in_tile_.back().run(tile, tile);
    }
  }

 private:
  std::vector<Stage<T>> in_tile_;
  std::optional<Stage<T>> from_memory_, to_memory_, straight_;
};

// Untangles a tile whose row r holds point held[r], and which has point m in one more row.
template <class T>
Stage<T> untangling(const std::vector<int64_t>& held, int lanes, const Constants& weights);

// The frequency that each row holds after a transform with these radices.
std::vector<int64_t> frequency_order(const std::vector<int>& radices);

}  // namespace undula::fft::cpu
