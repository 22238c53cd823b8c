#include "arrays.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace undula {

bool is_captured(const Device& device, std::uintptr_t stream) {
  return device.driver().is_capturing(stream_of(stream).native());
}

nb::tuple to_python(Dataset dataset) {
  return std::visit(
      [&]<class T>(std::vector<T>& numbers) -> nb::tuple {
        auto* const held = new std::vector<T>(std::move(numbers));
        const nb::capsule owner(
            held, [](void* own) noexcept { delete static_cast<std::vector<T>*>(own); });
        return nb::make_tuple(dataset.path, dataset.unit, dataset.shape, dataset.axes,
                              dataset.is_complex,
                              nb::ndarray<nb::numpy, T>(held->data(), {held->size()}, owner));
      },
      dataset.numbers);
}

io::TomlSource source_of(const std::filesystem::path& folder, const NamedArrays& arrays) {
  io::TomlSource source{.folder = folder};
  for (const auto& [name, numbers] : arrays) {
    const bool is_complex =
        numbers.dtype().code == static_cast<std::uint8_t>(nb::dlpack::dtype_code::Complex);
    const auto array = io::Array::allocate(
        {numbers.shape_ptr(), numbers.shape_ptr() + numbers.ndim()}, false,
        numbers.itemsize() == (is_complex ? 8 : 4) ? Precision::float32 : Precision::float64,
        is_complex);
    std::copy_n(static_cast<const std::byte*>(numbers.data()), numbers.nbytes(),
                array.bytes().begin());
    source.arrays.emplace(name, array);
  }
  return source;
}

}  // namespace undula
