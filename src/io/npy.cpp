#include "io/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/atomic_file.hpp"
#include "core/elements.hpp"
#include "core/integers.hpp"
#include "io/input_file.hpp"
#include "io/npy_header.hpp"

namespace undula::io {
namespace {

// IEEE binary16, for which C++20 has no type.
struct Half {
  std::uint16_t bits;

  explicit operator float() const { return from_half(bits); }
};

template <class Stored, class T>
void read_numbers(std::istream& stream, bool swapped, int64_t count, std::byte* into) {
  const auto read = [&](void* to, int64_t numbers) {
    char* const bytes = static_cast<char*>(to);
    stream.read(bytes, numbers * static_cast<int64_t>(sizeof(Stored)));
    for (int64_t i = 0; swapped && i < numbers; ++i) {
      std::reverse(bytes + i * sizeof(Stored), bytes + (i + 1) * sizeof(Stored));
    }
  };
  if constexpr (std::is_same_v<Stored, T>) return read(into, count);
  T* const converted = reinterpret_cast<T*>(into);
  std::vector<Stored> piece(std::min<int64_t>(count, 1 << 14));
  for (int64_t done = 0; done < count && stream; done += std::ssize(piece)) {
    const int64_t numbers = std::min(std::ssize(piece), count - done);
    read(piece.data(), numbers);
    for (int64_t i = 0; i < numbers; ++i) converted[done + i] = static_cast<T>(piece[i]);
  }
}

struct StoredType {
  int bytes;
  Precision precision;
  bool is_complex;
  void (*read)(std::istream&, bool, int64_t, std::byte*);
};

template <class Stored, class T = double, bool kComplex = false>
StoredType stored() {
  return {(kComplex ? 2 : 1) * static_cast<int>(sizeof(Stored)),
          sizeof(T) == 4 ? Precision::float32 : Precision::float64, kComplex,
          read_numbers<Stored, T>};
}

StoredType type_named(const std::string& name) {
  static const std::map<std::string, StoredType> kTypes{
      {"b1", stored<std::uint8_t>()},       {"i1", stored<std::int8_t>()},
      {"u1", stored<std::uint8_t>()},       {"i2", stored<std::int16_t>()},
      {"u2", stored<std::uint16_t>()},      {"i4", stored<std::int32_t>()},
      {"u4", stored<std::uint32_t>()},      {"i8", stored<std::int64_t>()},
      {"u8", stored<std::uint64_t>()},      {"f2", stored<Half, float>()},
      {"f4", stored<float, float>()},       {"f8", stored<double>()},
      {"c8", stored<float, float, true>()}, {"c16", stored<double, double, true>()}};
  const std::string bare = name.substr(name.find_first_of("<>|=") == 0 ? 1 : 0);
  require(bare != "f16" && bare != "c32",
          "it holds long doubles, which would lose digits; save it as float64 or complex128");
  const auto found = kTypes.find(bare);
  require(found != kTypes.end(), "it holds values of type '{}', which are not numbers",
          name.substr(0, 40));
  return found->second;
}

Array read_array(std::istream& stream, const std::filesystem::path& path) {
  const NpyHeader header = read_npy_header(stream);
  const StoredType type = type_named(header.type);
  const int64_t count = checked_product(header.shape);
  const int64_t needed = checked_multiply(count, type.bytes);
  // Checked before any memory is taken. A pipe has no size, and shows its end when it is read.
  std::error_code is_pipe;
  const auto present =
      static_cast<int64_t>(std::filesystem::file_size(path, is_pipe)) - stream.tellg();
  require(is_pipe || present >= needed,
          "the file is truncated: shape ({}) needs {} bytes of data, and there are {}",
          fmt::join(header.shape, ", "), needed, present);
  Array array =
      Array::allocate(header.shape, header.fortran_order, type.precision, type.is_complex);
  type.read(stream, header.type.starts_with('>'), count * (type.is_complex ? 2 : 1),
            array.bytes().data());
  require(stream.good(), "the file is truncated: shape ({}) needs {} bytes of data",
          fmt::join(header.shape, ", "), needed);
  require(stream.peek() == std::istream::traits_type::eof(),
          "more bytes follow the array of shape ({}); save one array to a file",
          fmt::join(header.shape, ", "));
  return array;
}

}  // namespace

Array Array::allocate(std::vector<int64_t> shape, bool fortran_order, Precision precision,
                      bool is_complex) {
  const int64_t bytes = checked_multiply(
      checked_product(shape), is_complex ? complex_bytes(precision) : real_bytes(precision));
  return {std::move(shape), fortran_order, precision, is_complex, Buffer(Device("cpu"), bytes)};
}

std::vector<int64_t> Array::strides() const {
  std::vector<int64_t> result(shape.size());
  int64_t stride = 1;
  for (size_t i = 0; i < shape.size() && data.bytes() > 0; ++i) {
    const size_t d = fortran_order ? i : shape.size() - 1 - i;
    result[d] = stride;
    stride *= shape[d];
  }
  return result;
}

Array read_npy(const std::filesystem::path& path) {
  std::ifstream file = open_input(path);
  try {
    return read_array(file, path);
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", path.string(), error.what());
  }
}

void write_npy(const std::filesystem::path& path, const Array& array) {
  const NpyHeader header{array.is_complex ? fmt::format("<c{}", complex_bytes(array.precision))
                                          : fmt::format("<f{}", real_bytes(array.precision)),
                         array.fortran_order, array.shape};
  write_file(path, {format_npy_header(header),
                    {runtime::host_address<char>(array.data.pointer()),
                     static_cast<size_t>(array.data.bytes())}});
}

}  // namespace undula::io
