#pragma once

#include <array>
#include <filesystem>
#include <string_view>
#include <vector>

namespace undula::io {

using Colour = std::array<double, 3>;  // From 0 to 255.

// A picture, at first white, with y running down.
class Canvas {
 public:
  Canvas(int width, int height);

  void blend(int x, int y, const Colour& colour, double share = 1);
  void line(double x0, double y0, double x1, double y1, const Colour& colour, double width = 1.2);

  static constexpr double kLetterWidth = 8.4;
  // `anchor` is 0 for the text's start at (x, y), and 1 for its end. Upright text reads upwards.
  void text(std::string_view text, double x, double y, double anchor = 0, bool upright = false,
            const Colour& colour = {30, 30, 30});

  void write_png(const std::filesystem::path& path) const;

 private:
  int width_, height_;
  std::vector<std::uint8_t> pixels_;
};

}  // namespace undula::io
