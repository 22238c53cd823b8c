#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <vector>

namespace undula::io {

struct NpyHeader {
  std::string type;  // Such as "<c8".
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
};

// Leaves the stream at the first byte of data. Its errors do not name the file.
NpyHeader read_npy_header(std::istream& stream);

// Of at least `least_bytes`.
std::string format_npy_header(const NpyHeader& header, std::size_t least_bytes = 0);

}  // namespace undula::io
