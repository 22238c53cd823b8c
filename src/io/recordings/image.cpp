#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "io/png.hpp"
#include "io/recordings/formats.hpp"

namespace undula::io {
namespace {

class ImageFile final : public Recording {
 public:
  explicit ImageFile(Image image) : image_(std::move(image)) {
    kind = Kind::image;
    shape = {image_.height, image_.width};
    if (image_.channels > 1) shape.push_back(image_.channels);
  }

 private:
  int64_t read_elements(std::byte* into, int64_t elements) override {
    const int each = image_.bits / 8;
    elements = std::min(elements, (std::ssize(image_.bytes) - done_) / each);
    for (int64_t i = 0; i < elements; ++i, done_ += each)
      reinterpret_cast<float*>(into)[i] = static_cast<float>(
          each == 1 ? image_.bytes[done_] : image_.bytes[done_] << 8 | image_.bytes[done_ + 1]);
    return elements;
  }

  Image image_;
  int64_t done_ = 0;
};

}  // namespace

std::unique_ptr<Recording> open_image(const std::filesystem::path& path) {
  return std::make_unique<ImageFile>(read_png(path));
}

void write_image(const std::filesystem::path& path, const Array& array, int bits) {
  const auto& shape = array.shape;
  require(
      shape.size() == 2 || (shape.size() == 3 && shape[2] <= 4),
      "an image is [row, column] or has up to 4 colours after those, and the result has shape ({})",
      fmt::join(shape, ", "));
  double highest = 0;
  array.for_each_real([&](double value) {
    require(std::isfinite(value), "the result is not finite, so it makes no image");
    highest = std::max(highest, value);
  });
  Image image{shape[1],
              shape[0],
              shape.size() == 3 ? static_cast<int>(shape[2]) : 1,
              bits > 0           ? bits
              : highest >= 255.5 ? 16
                                 : 8,
              {}};
  array.for_each_real([&](double value) {
    const long level = std::lrint(std::clamp<double>(value, 0, (1 << image.bits) - 1));
    if (image.bits == 16) image.bytes.push_back(level >> 8);
    image.bytes.push_back(level & 255);
  });
  write_png(path, image);
}

}  // namespace undula::io
