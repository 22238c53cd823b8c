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

std::string format_npy_header(const NpyHeader& header);

}  // namespace undula::io
