#include "io/cases.hpp"

#include <fmt/format.h>

#include <charconv>
#include <numeric>
#include <set>

#include "core/error.hpp"
#include "core/integers.hpp"
#include "fft/transform.hpp"
#include "io/csv.hpp"

namespace undula::io {
namespace {

// Zero if the text is not a positive whole number.
std::int64_t positive_number(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() && number > 0 ? number : 0;
}

Case parse_case(std::map<std::string, std::string> cells) {
  Case parsed{cells["class"], lower_case(cells["kind"]), parse_precision(cells["precision"]),
              parse_shape(cells["shape"])};
  if (parsed.kind.empty()) parsed.kind = "c2c";
  require(std::set<std::string>{"c2c", "r2c", "c2r", "conv"}.contains(parsed.kind),
          "kind \"{}\" is not c2c, r2c, c2r or conv", cells["kind"]);
  if (!cells["batch"].empty()) parsed.batch = positive_number(cells["batch"]);
  require(parsed.batch > 0, "batch \"{}\" is not a positive whole number in plain digits",
          cells["batch"]);
  return parsed;
}

}  // namespace

fft::Transform Case::transform() const {
  std::vector<int> axes(shape.size());
  std::ranges::iota(axes, 1);
  fft::Transform result{
      .shape = {batch}, .axes = axes, .precision = precision, .norm = fft::Norm::none};
  result.shape.append_range(shape);
  if (kind == "r2c") result.kind = fft::Kind::real_to_complex;
  if (kind == "c2r") {
    result.kind = fft::Kind::complex_to_real;
    result.direction = fft::Direction::inverse;
  }
  if (kind == "conv") {
    std::vector<std::int64_t> strides(result.shape.size());
    std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), std::int64_t{1},
                        checked_multiply);
    result.spectrum = {true, strides};
  }
  return result;
}

std::int64_t Case::bytes(bool is_real, bool is_half_spectrum) const {
  auto sizes = shape;
  if (is_half_spectrum) sizes.back() = sizes.back() / 2 + 1;
  sizes.insert(sizes.end(), {batch, is_real ? real_bytes(precision) : complex_bytes(precision)});
  return checked_product(sizes);
}

std::string Case::name() const {
  return fmt::format("{} f{} {}, batch {}", kind, 8 * real_bytes(precision), fmt::join(shape, "x"),
                     batch);
}

std::vector<Case> read_cases(const std::filesystem::path& path) {
  std::vector<Case> cases;
  for (const CsvRow& row : read_csv(path, {"shape", "precision"})) {
    try {
      cases.push_back(parse_case(row.cells));
      fft::state(cases.back().transform(), Device("cpu").info(), 1);
    } catch (const Error& error) {
      fail(error.kind(), "{}:{}: {}", path.string(), row.line, error.what());
    }
  }
  require(!cases.empty(), "{} lists no cases", path.string());
  return cases;
}

std::vector<std::int64_t> parse_shape(const std::string& text) {
  const std::string letters = lower_case(text) + 'x';
  std::vector<std::int64_t> shape;
  for (size_t start = 0, end = 0; start < letters.size(); start = end + 1) {
    end = letters.find('x', start);
    shape.push_back(positive_number(std::string_view(letters).substr(start, end - start)));
    require(shape.back() > 0,
            "shape \"{}\" is not positive whole numbers joined by x, such as 1080x1920", text);
  }
  return shape;
}

Precision parse_precision(const std::string& text) {
  const std::string name = lower_case(text);
  if (std::set<std::string>{"f32", "float32", "single", "complex64"}.contains(name))
    return Precision::float32;
  require(std::set<std::string>{"f64", "float64", "double", "complex128"}.contains(name),
          "precision \"{}\" is not f32 or f64", text);
  return Precision::float64;
}

}  // namespace undula::io
