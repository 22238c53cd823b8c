#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <undula/results.hpp>

#include "io/toml_source.hpp"

// Arrays on their way between Python and C++.
namespace undula {

namespace nb = nanobind;

using Input = nb::ndarray<nb::ro>;
using Output = nb::ndarray<>;
template <class T>
using Listed = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

template <class T>
std::vector<T> vector_of(const Listed<T>& array) {
  return array.is_valid() ? std::vector<T>(array.data(), array.data() + array.size())
                          : std::vector<T>();
}

template <class Array>
std::span<std::byte> memory_of(const Array& array) {
  if (!array.is_valid() || array.size() == 0) return {};
  const auto unit = static_cast<std::int64_t>(array.itemsize());
  std::int64_t low = 0;
  std::int64_t high = 1;
  for (size_t d = 0; d < array.ndim(); ++d) {
    const std::int64_t reach = array.stride(d) * static_cast<std::int64_t>(array.shape(d) - 1);
    (reach < 0 ? low : high) += reach;
  }
  auto* const data =
      static_cast<std::byte*>(const_cast<void*>(static_cast<const void*>(array.data())));
  return {data + low * unit, static_cast<size_t>((high - low) * unit)};
}

template <class Array>
DevicePointer pointer_to(const Array& array) {
  return DevicePointer(array.is_valid() ? array.data() : nullptr);
}

template <class Array>
bool is_on_host(const Array& array) {
  return array.device_type() == nb::device::cpu::value;
}

inline Stream stream_of(std::uintptr_t native) {
  return Stream::borrow(reinterpret_cast<void*>(native));  // NOLINT(performance-no-int-to-ptr)
}

// Whether work on the stream goes into a graph that is being captured.
bool is_captured(const Device& device, std::uintptr_t stream);

// The arguments of Results._take.
nb::tuple to_python(Dataset dataset);

// The arrays are row-major, and of float32, float64 or their complex kinds.
using NamedArrays = std::map<std::string, nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>;
io::TomlSource source_of(const std::filesystem::path& folder, const NamedArrays& arrays);

// The names are in the order of the values.
template <class Enum>
void add_enum(nb::module_& module, const char* name, std::initializer_list<const char*> names) {
  nb::enum_<Enum> type(module, name);
  for (int value = 0; const char* label : names) type.value(label, static_cast<Enum>(value++));
}

// Each adds its part to undula._core.
void add_channel(nb::module_& m);
void add_distributed(nb::module_& m);
void add_fdtd(nb::module_& m);
void add_signal(nb::module_& m);

}  // namespace undula
