#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <undula/error.hpp>
#include <undula/precision.hpp>
#include <vector>

namespace undula::io {

struct Array;

// Numbers that are read from a file in the order in which it has them.
class Recording {
 public:
  enum class Kind {
    array,
    series,  // [time, channel]
    image,   // [row, column] or [row, column, colour]
  };
  static constexpr std::int64_t kUnknown = -1;

  virtual ~Recording() = default;

  // Gives fewer elements only at the end, and there checks that the file is whole.
  std::int64_t read(std::byte* into, std::int64_t elements);
  // All of it, which settles the shape.
  Array read_all();
  // Takes neighbours along the last axis as I and Q.
  void pair_up();
  int element_bytes() const {
    return is_complex ? complex_bytes(precision) : real_bytes(precision);
  }

  std::string name;
  Kind kind = Kind::array;
  std::vector<std::int64_t> shape;  // The length of a series may be unknown.
  bool fortran_order = false;
  Precision precision = Precision::float32;
  bool is_complex = false;
  bool has_channels_apart = false;  // Whether a radar's channels follow each other, pulse by pulse.
  double sample_rate = 0, centre_frequency = 0;  // Or 0 if the file does not tell.
  std::vector<std::string> channel_names;

 private:
  // Its errors do not name the file.
  virtual std::int64_t read_elements(std::byte* into, std::int64_t elements) = 0;

  bool is_paired_ = false;
};

// Runs work(), and puts a file's name before the message of what it throws.
template <class Work>
auto naming(const std::string& name, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error(error.kind(), name + ": " + error.what());
  }
}

}  // namespace undula::io
