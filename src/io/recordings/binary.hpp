#pragma once

#include <deque>
#include <fstream>

#include "io/numbers.hpp"
#include "io/recording.hpp"

namespace undula::io {

// From one of SigMF's names, such as ci16_le. The byte order may be left out, and is then little.
std::optional<NumberType> datatype_named(const std::string& name);

// A series whose channels' samples alternate.
class BinarySeries : public Recording {
 public:
  // Bytes that are not samples, and the sample that they come before.
  struct Gap {
    std::int64_t sample, bytes;
  };
  BinarySeries(std::ifstream file, const std::filesystem::path& path, const NumberType& type,
               std::int64_t channels, std::deque<Gap> gaps = {}, std::int64_t trailing_bytes = 0);

 protected:
  std::int64_t read_elements(std::byte* into, std::int64_t elements) override;

 private:
  void require_whole_samples(std::int64_t bytes) const;

  std::ifstream file_;
  NumberType type_;
  std::int64_t channels_, done_ = 0;
  std::deque<Gap> gaps_;
};

}  // namespace undula::io
