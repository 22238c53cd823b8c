#pragma once

#include <filesystem>
#include <undula/device.hpp>
#include <undula/precision.hpp>

#include "runtime/cpu/host_driver.hpp"

// NumPy's .npy format, versions 1 to 3.
namespace undula::io {

struct ComplexArray {
  std::vector<std::int64_t> shape;
  bool fortran_order = false;
  Precision precision = Precision::float32;
  Buffer data;  // On the host.

  // In elements.
  std::vector<std::int64_t> strides() const;

  std::span<std::byte> bytes() const {
    return {runtime::host_address(data.pointer()), static_cast<size_t>(data.bytes())};
  }
};

// Reads numbers of any type and byte order. As in NumPy's FFT, float16, float32 and complex64 give
// single precision, and the others double.
ComplexArray read_npy(const std::filesystem::path& path);

void write_npy(const std::filesystem::path& path, const ComplexArray& array);

}  // namespace undula::io
