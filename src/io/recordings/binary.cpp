#include "io/recordings/binary.hpp"

#include <cmath>
#include <utility>

#include "core/integers.hpp"
#include "io/input_file.hpp"
#include "io/recordings/formats.hpp"

namespace undula::io {
namespace {

// Texas Instruments' capture card writes two samples as I, I, Q, Q.
class Dca1000 final : public BinarySeries {
 public:
  Dca1000(std::ifstream file, const std::filesystem::path& path, int64_t channels)
      : BinarySeries(std::move(file), path, datatype_named("ci16").value(), channels) {
    has_channels_apart = true;
  }

 private:
  int64_t read_elements(std::byte* into, int64_t elements) override {
    const int64_t got = BinarySeries::read_elements(into, elements);
    require(got % 2 == 0, "its samples come in pairs, and {}",
            got < elements || got == shape[0] ? "it ends in the middle of one"
                                              : "a frame would split one");
    auto* const numbers = reinterpret_cast<float*>(into);
    for (int64_t i = 0; i < 2 * got; i += 4) std::swap(numbers[i + 1], numbers[i + 2]);
    return got;
  }
};

}  // namespace

std::optional<NumberType> datatype_named(const std::string& name) {
  for (const std::string stored : {"f32", "f64", "i32", "i16", "i8", "u32", "u16", "u8"}) {
    for (const std::string order : {"", "_le", "_be"}) {
      if ((name.starts_with('c') || name.starts_with('r')) && name.substr(1) == stored + order)
        return NumberType::of(stored[0], std::stoi(stored.substr(1)) / 8, name[0] == 'c',
                              order == "_be");
    }
  }
  return std::nullopt;
}

BinarySeries::BinarySeries(std::ifstream file, const std::filesystem::path& path,
                           const NumberType& type, int64_t channels, std::deque<Gap> gaps,
                           int64_t trailing_bytes)
    : file_(std::move(file)), type_(type), channels_(channels), gaps_(std::move(gaps)) {
  require(0 < channels && channels <= 1 << 16, "there must be 1 to 65536 channels, not {}",
          channels);
  name = path.string();
  kind = Kind::series;
  shape = {kUnknown, channels};
  precision = type.precision;
  is_complex = type.is_complex;
  std::error_code is_pipe;
  const auto size = static_cast<int64_t>(std::filesystem::file_size(path, is_pipe));
  if (is_pipe) return;
  int64_t others = trailing_bytes;
  for (const Gap& gap : gaps_) others = checked_add(others, gap.bytes);
  require(others <= size,
          "its metadata disagrees with its size: {} bytes of headers and trailer, in a file of {}",
          others, size);
  require_whole_samples(size - others);
  shape[0] = (size - others) / (channels * type.element_bytes());
}

void BinarySeries::require_whole_samples(int64_t bytes) const {
  const int64_t each = channels_ * type_.element_bytes();
  require(bytes % each == 0,
          "it ends in the middle of a sample: {} byte{} follow{} {} samples of {} bytes",
          bytes % each, bytes % each == 1 ? "" : "s", bytes % each == 1 ? "s" : "", bytes / each,
          each);
}

int64_t BinarySeries::read_elements(std::byte* into, int64_t elements) {
  const int64_t first = done_;
  const int64_t end =
      shape[0] == kUnknown ? first + elements : std::min(first + elements, shape[0] * channels_);
  const int each = type_.is_complex ? complex_bytes(precision) : real_bytes(precision);
  while (done_ < end) {
    for (; !gaps_.empty() && gaps_.front().sample * channels_ <= done_; gaps_.pop_front())
      file_.ignore(gaps_.front().bytes);
    const int64_t count =
        (gaps_.empty() ? end : std::min(end, gaps_.front().sample * channels_)) - done_;
    const int64_t bytes = type_.read(file_, into + (done_ - first) * each, count);
    const int64_t before = std::exchange(done_, done_ + bytes / type_.element_bytes());
    if (done_ == before + count) continue;
    require(shape[0] == kUnknown, "the file became shorter while it was read");
    require_whole_samples(before * type_.element_bytes() + bytes);
    break;
  }
  return done_ - first;
}

std::unique_ptr<Recording> open_raw(const std::filesystem::path& path, const std::string& format,
                                    int64_t channels) {
  std::ifstream file = open_input(path);
  return naming(path.string(), [&]() -> std::unique_ptr<Recording> {
    if (format == "dca1000") return std::make_unique<Dca1000>(std::move(file), path, channels);
    NumberType type = datatype_named(format).value();
    if (type.kind == 'u') type.middle = std::ldexp(1, 8 * type.real_bytes - 1) - 0.5;
    return std::make_unique<BinarySeries>(std::move(file), path, type, channels);
  });
}

}  // namespace undula::io
