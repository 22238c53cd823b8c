#pragma once

#include "io/npy.hpp"

namespace undula::io {

// What a user may have to say about a file.
struct Reading {
  std::string format{};                // By default, what the file's name ends in.
  std::int64_t channels = 0;           // Of a raw file.
  std::vector<std::string> columns{};  // Of a CSV file: names, or numbers from 1.
  char decimal = 0;                    // Its decimal mark.
  bool is_iq = false;
  double sample_rate = 0;
};

// The format that a name stands for: npy, sigmf, wav, png, csv, dca1000 or a SigMF datatype. It is
// empty for any other.
std::string format_of(const std::filesystem::path& path);

// The path "-" is standard input.
std::unique_ptr<Recording> open_recording(std::filesystem::path path, const Reading& reading = {});

// The real parts, rounded and clipped. With `bits` of 0 they get 16 if they need more than 8.
void write_image(const std::filesystem::path& path, const Array& array, int bits);

std::unique_ptr<Recording> open_raw(const std::filesystem::path& path, const std::string& format,
                                    std::int64_t channels);
std::unique_ptr<Recording> open_sigmf(const std::filesystem::path& path);
std::unique_ptr<Recording> open_wav(const std::filesystem::path& path);
std::unique_ptr<Recording> open_image(const std::filesystem::path& path);
std::unique_ptr<Recording> open_columns(const std::filesystem::path& path, const Reading& reading);

}  // namespace undula::io
