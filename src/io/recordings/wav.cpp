#include "io/input_file.hpp"
#include "io/recordings/formats.hpp"

#if UNDULA_HAS_SNDFILE
#include <sndfile.h>

#include <array>
#include <cstring>

namespace undula::io {
namespace {

class WavFile final : public Recording {
 public:
  explicit WavFile(const std::filesystem::path& path)
      : file_(sf_open(path.c_str(), SFM_READ, &info_), sf_close) {
    require(file_ != nullptr, "it cannot be read as WAV: {}", sf_strerror(nullptr));
    const int stored = info_.format & SF_FORMAT_SUBMASK;
    kind = Kind::series;
    shape = {info_.seekable != 0 ? info_.frames : kUnknown, info_.channels};
    precision = stored == SF_FORMAT_DOUBLE || stored == SF_FORMAT_PCM_32 ? Precision::float64
                                                                         : Precision::float32;
    sample_rate = info_.samplerate;
    // libsndfile reads what there is of a file that was cut short, and tells of it only in its log.
    std::array<char, 16384> log{};
    sf_command(file_.get(), SFC_GET_LOG_INFO, log.data(), log.size() - 1);
    const char* const line = std::strstr(log.data(), "\ndata : ");
    long present = 0;
    const char* const form = "\ndata : %ld (should be %ld)";
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): it wrote them from integers.
    const int found = line == nullptr ? 0 : std::sscanf(line, form, &declared_, &present);
    require(
        found < 2 || !knows_its_size(),
        "its header disagrees with its size: it speaks of {} bytes of samples, and there are {}",
        declared_, present);
  }

 private:
  // A program that writes to a pipe puts a huge size in the header.
  bool knows_its_size() const { return declared_ > 0 && declared_ < 0x7fff0000; }

  int64_t read_elements(std::byte* into, int64_t elements) override {
    const int64_t got =
        precision == Precision::float32
            ? sf_read_float(file_.get(), reinterpret_cast<float*>(into), elements)
            : sf_read_double(file_.get(), reinterpret_cast<double*>(into), elements);
    require(sf_error(file_.get()) == 0, "{}", sf_strerror(file_.get()));
    done_ += got;
    require(done_ % info_.channels == 0, "it ends in the middle of a sample");
    require(got == elements || !knows_its_size() || done_ == info_.frames * info_.channels,
            "its header disagrees with its size: it speaks of {} samples, and there are {}",
            info_.frames, done_ / info_.channels);
    return got;
  }

  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file_;
  long declared_ = 0;
  int64_t done_ = 0;
};

}  // namespace

std::unique_ptr<Recording> open_wav(const std::filesystem::path& path) {
  return naming(path.string(), [&] { return std::make_unique<WavFile>(path); });
}

}  // namespace undula::io

#else

std::unique_ptr<undula::io::Recording> undula::io::open_wav(const std::filesystem::path& path) {
  fail(ErrorKind::invalid_input, "{}: WAV needs libsndfile, and Undula was built without it",
       path.string());
}

#endif
