#include "io/canvas.hpp"

#include <algorithm>
#include <cmath>

#include "io/png.hpp"

namespace undula::io {
namespace {

// The strokes of the ASCII letters from the space on, as digits of x and y. Capitals stand from
// y = 2 to 9, and small letters to 7.
constexpr std::array<std::string_view, 95> kStrokes{"",
                                                    "2925 2222",
                                                    "1917 3937",
                                                    "1218 3238 0444 0646",
                                                    "48180716364533 3303 2921",
                                                    "0249 0808 4343",
                                                    "42161829383704031222 2245",
                                                    "2927",
                                                    "39272432",
                                                    "19272412",
                                                    "2824 0745 0547",
                                                    "2723 0545",
                                                    "232210",
                                                    "0545",
                                                    "2222",
                                                    "0249",
                                                    "120308193948433212 1437",
                                                    "172922 1242",
                                                    "08193948460242",
                                                    "08193948473626 3645433212 1203",
                                                    "32390444",
                                                    "490906364543321203",
                                                    "4839190803123243453616 1605",
                                                    "094912",
                                                    "16070819394847361605031232434536",
                                                    "031232434839190806153546",
                                                    "2626 2222",
                                                    "2626 232210",
                                                    "470543",
                                                    "0444 0646",
                                                    "074503",
                                                    "08193948472524 2222",
                                                    "4212030819394844242646",
                                                    "022942 1535",
                                                    "02093948473606 3645433202",
                                                    "4839190803123243",
                                                    "02092947442202",
                                                    "49090242 0636",
                                                    "490902 0636",
                                                    "48391908031232434525",
                                                    "0209 4249 0646",
                                                    "1939 2922 1232",
                                                    "4943321203",
                                                    "0209 4905 1642",
                                                    "090242",
                                                    "0209254942",
                                                    "02094249",
                                                    "120308193948433212",
                                                    "02093948463505",
                                                    "120308193948433212 2441",
                                                    "02093948463505 2542",
                                                    "483919080716364543321203",
                                                    "0949 2922",
                                                    "090312324349",
                                                    "092249",
                                                    "0912263249",
                                                    "0942 0249",
                                                    "092549 2522",
                                                    "09490242",
                                                    "39191232",
                                                    "0942",
                                                    "19393212",
                                                    "062946",
                                                    "0141",
                                                    "1928",
                                                    "17374642 451504031232 3243",
                                                    "0902 0617374643321203",
                                                    "4637170603123243",
                                                    "4942 4637170603123243",
                                                    "054546371706031242",
                                                    "12182939 0737",
                                                    "4741301001 4637170603123243",
                                                    "0902 0617374642",
                                                    "172722 1232 2929",
                                                    "273731201001 3939",
                                                    "0902 4704 1542",
                                                    "192922 1232",
                                                    "0207 06172622 26374642",
                                                    "0207 0617374642",
                                                    "120306173746433212",
                                                    "0007 0617374643321203",
                                                    "4740 4637170603123243",
                                                    "0207 05273746",
                                                    "46371706153544433212 1203",
                                                    "19132232 0737",
                                                    "0703123243 4742",
                                                    "072247",
                                                    "0712253247",
                                                    "0742 0247",
                                                    "0722 472210 1000",
                                                    "07470242",
                                                    "392826152423 2332",
                                                    "2921",
                                                    "192826352423 2312",
                                                    "05163445"};

}  // namespace

Canvas::Canvas(int width, int height)
    : width_(width), height_(height), pixels_(size_t{3} * width * height, 255) {}

void Canvas::blend(int x, int y, const Colour& colour, double share) {
  if (x < 0 || y < 0 || x >= width_ || y >= height_) return;
  std::uint8_t* const pixel = &pixels_[size_t{3} * (y * width_ + x)];
  for (int k = 0; k < 3; ++k)
    pixel[k] = static_cast<std::uint8_t>(std::lround(std::lerp(pixel[k], colour[k], share)));
}

void Canvas::line(double x0, double y0, double x1, double y1, const Colour& colour, double width) {
  const double square = std::max(1e-12, (x1 - x0) * (x1 - x0) + (y1 - y0) * (y1 - y0));
  for (auto y = static_cast<int>(std::min(y0, y1) - width); y <= std::max(y0, y1) + width + 1;
       ++y) {
    for (auto x = static_cast<int>(std::min(x0, x1) - width); x <= std::max(x0, x1) + width + 1;
         ++x) {
      const double along =
          std::clamp(((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / square, 0.0, 1.0);
      const double share =
          (width + 1) / 2 - std::hypot(x - std::lerp(x0, x1, along), y - std::lerp(y0, y1, along));
      if (share > 0) blend(x, y, colour, std::min(share, 1.0));
    }
  }
}

void Canvas::text(std::string_view text, double x, double y, double anchor, bool upright,
                  const Colour& colour) {
  constexpr double kGrid = 1.4;
  double start = -anchor * kLetterWidth * static_cast<double>(text.size());
  for (const char letter : text) {
    const std::string_view strokes =
        kStrokes[letter >= ' ' && letter <= '~' ? letter - ' ' : '?' - ' '];
    const auto place = [&](size_t i) {
      const double along = start + kGrid * (strokes[i] - '0' + 1);
      const double up = kGrid * (strokes[i + 1] - '5');
      return upright ? std::array{x - up, y - along} : std::array{x + along, y - up};
    };
    for (size_t i = 0; i + 3 < strokes.size(); i += strokes[i + 2] == ' ' ? 3 : 2) {
      if (strokes[i + 2] != ' ')
        line(place(i)[0], place(i)[1], place(i + 2)[0], place(i + 2)[1], colour);
    }
    start += kLetterWidth;
  }
}

void Canvas::write_png(const std::filesystem::path& path) const {
  io::write_png(path, {width_, height_, 3, 8, pixels_});
}

}  // namespace undula::io
