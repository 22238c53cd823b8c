#pragma once

#include <complex>
#include <filesystem>
#include <undula/device.hpp>
#include <undula/precision.hpp>

#include "core/atomic_file.hpp"
#include "io/npy_header.hpp"
#include "io/recording.hpp"
#include "runtime/cpu/host_driver.hpp"

// NumPy's .npy format, versions 1 to 3.
namespace undula::io {

struct Array {
  std::vector<std::int64_t> shape;
  bool fortran_order = false;
  Precision precision = Precision::float32;
  bool is_complex = true;
  Buffer data;  // On the host.

  static Array allocate(std::vector<std::int64_t> shape, bool fortran_order, Precision precision,
                        bool is_complex);

  // In elements.
  std::vector<std::int64_t> strides() const;

  // Calls visit(complex number) for each, with the last index running fastest.
  template <class Visit>
  void for_each(const Visit& visit) const {
    const std::vector<std::int64_t> steps = strides();
    const auto walk = [&](const auto& self, const auto* start, std::size_t axis) -> void {
      if (axis == shape.size())
        return visit(std::complex<double>(start[0], is_complex ? start[1] : 0));
      for (std::int64_t i = 0; i < shape[axis]; ++i)
        self(self, start + i * steps[axis] * (is_complex ? 2 : 1), axis + 1);
    };
    precision == Precision::float32 ? walk(walk, runtime::host_address<float>(data.pointer()), 0)
                                    : walk(walk, runtime::host_address<double>(data.pointer()), 0);
  }

  template <class Visit>
  void for_each_real(const Visit& visit) const {
    for_each([&](std::complex<double> number) { visit(number.real()); });
  }

  std::span<std::byte> bytes() const {
    return {runtime::host_address(data.pointer()), static_cast<size_t>(data.bytes())};
  }
};

// Reads numbers of any type and byte order. As in NumPy's FFT, float16, float32 and complex64 give
// single precision, and the others double.
std::unique_ptr<Recording> open_npy(const std::filesystem::path& path);
inline Array read_npy(const std::filesystem::path& path) { return open_npy(path)->read_all(); }

// Writes an array piece by piece. The length of its first axis may be unknown until the end.
class NpyWriter {
 public:
  // A bare file has the numbers alone.
  NpyWriter(const std::filesystem::path& path, const std::vector<std::int64_t>& shape,
            bool fortran_order, Precision precision, bool is_complex, bool is_bare = false);

  void write(std::span<const std::byte> numbers);
  void commit();

 private:
  AtomicFile file_;
  NpyHeader header_;
  int element_bytes_;
  bool is_open_ended_;
  std::int64_t written_ = 0;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> spool_{nullptr, &std::fclose};  // For a pipe.
};

}  // namespace undula::io
