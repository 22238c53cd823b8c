#include "io/png.hpp"

#include <png.h>

#include <array>

#include "core/atomic_file.hpp"
#include "io/input_file.hpp"
#include "io/recording.hpp"

namespace undula::io {
namespace {

constexpr std::int64_t kMostPixels = 1 << 28;

// libpng's errors leave by longjmp, so no step may hold anything that needs destroying.
class Codec {
 public:
  explicit Codec(bool reads)
      : reads_(reads),
        png((reads ? png_create_read_struct : png_create_write_struct)(
            PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {})),
        info(png_create_info_struct(png)) {
    if (info == nullptr) throw std::bad_alloc();
  }
  ~Codec() {
    reads_ ? png_destroy_read_struct(&png, &info, nullptr) : png_destroy_write_struct(&png, &info);
  }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;

  void attempt(const std::function<void()>& step) {
    if (setjmp(png_jmpbuf(png)) != 0)
      fail(reads_ ? ErrorKind::invalid_input : ErrorKind::io, "{}", cause_);
    step();
  }

 private:
  static void on_error(png_structp png, png_const_charp message) {
    static_cast<Codec*>(png_get_error_ptr(png))->cause_ = message;
    png_longjmp(png, 1);
  }

  bool reads_;
  std::string cause_;

 public:
  png_structp png;
  png_infop info;
};

std::vector<png_bytep> rows_of(const Image& image) {
  std::vector<png_bytep> rows(image.height);
  for (size_t row = 0; row < rows.size(); ++row)
    rows[row] = const_cast<png_bytep>(&image.bytes[image.bytes.size() / rows.size() * row]);
  return rows;
}

}  // namespace

Image read_png(const std::filesystem::path& path) {
  std::ifstream file = open_input(path);
  return naming(path.string(), [&] {
    Codec codec(true);
    png_set_read_fn(codec.png, &file, [](png_structp png, png_bytep into, size_t count) {
      if (!static_cast<std::ifstream*>(png_get_io_ptr(png))
               ->read(reinterpret_cast<char*>(into), static_cast<std::streamsize>(count)))
        png_error(png, "the file is truncated");
    });
    codec.attempt([&] {
      png_read_info(codec.png, codec.info);
      png_set_expand(codec.png);
      png_set_interlace_handling(codec.png);
      png_read_update_info(codec.png, codec.info);
    });
    Image image{png_get_image_width(codec.png, codec.info),
                png_get_image_height(codec.png, codec.info),
                png_get_channels(codec.png, codec.info),
                png_get_bit_depth(codec.png, codec.info),
                {}};
    require(image.width * image.height <= kMostPixels, "{} x {} pixels are past the limit of 2^28",
            image.width, image.height);
    // Deflate packs at most 1032 to 1, and a pixel has at least a bit.
    std::error_code is_pipe;
    require(std::filesystem::file_size(path, is_pipe) >
                static_cast<size_t>(image.width * image.height) / (8 * 1032),
            "the file is truncated");
    image.bytes.resize(image.width * image.height * image.channels * image.bits / 8);
    std::vector<png_bytep> rows = rows_of(image);
    codec.attempt([&] {
      png_read_image(codec.png, rows.data());
      png_read_end(codec.png, nullptr);
    });
    return image;
  });
}

void write_png(const std::filesystem::path& path, const Image& image) {
  constexpr std::array kTypes{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                              PNG_COLOR_TYPE_RGB_ALPHA};
  std::string bytes;
  std::vector<png_bytep> rows = rows_of(image);
  Codec codec(false);
  png_set_write_fn(
      codec.png, &bytes,
      [](png_structp png, png_bytep from, size_t count) {
        static_cast<std::string*>(png_get_io_ptr(png))
            ->append(reinterpret_cast<const char*>(from), count);
      },
      [](png_structp) {});
  naming(path.string(), [&] {
    codec.attempt([&] {
      png_set_IHDR(codec.png, codec.info, image.width, image.height, image.bits,
                   kTypes.at(image.channels - 1), PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                   PNG_FILTER_TYPE_DEFAULT);
      png_set_rows(codec.png, codec.info, rows.data());
      png_write_png(codec.png, codec.info, PNG_TRANSFORM_IDENTITY, nullptr);
    });
  });
  write_file(path, {bytes});
}

}  // namespace undula::io
