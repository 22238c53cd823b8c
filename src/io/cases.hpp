#pragma once

#include <filesystem>
#include <undula/fft.hpp>

namespace undula::io {

// A batch of transforms to tune or to time.
struct Case {
  std::string group;  // The user's name for its class. May be empty.
  std::string kind;   // c2c, r2c, c2r or conv.
  Precision precision = Precision::float32;
  std::vector<std::int64_t> shape;
  std::int64_t batch = 1;

  // Out of place and unscaled. A convolution has one spectrum for the whole batch.
  fft::Transform transform() const;
  std::int64_t input_bytes() const { return bytes(kind == "r2c", kind == "c2r"); }
  std::int64_t output_bytes() const { return bytes(kind == "c2r", kind == "r2c"); }
  std::string name() const;
  std::int64_t bytes(bool is_real, bool is_half_spectrum) const;
};

// A CSV file with the columns shape and precision, and perhaps batch, kind and class.
std::vector<Case> read_cases(const std::filesystem::path& path);

// "1080x1920".
std::vector<std::int64_t> parse_shape(const std::string& text);

// "f32", "float32", "single" or "complex64", and likewise for double.
Precision parse_precision(const std::string& text);

}  // namespace undula::io
