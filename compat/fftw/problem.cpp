#include "fftw/problem.hpp"

#include <algorithm>
#include <map>

namespace undula::compat::fftw {
namespace {

using fft::Kind;

// In the order of fftw_r2r_kind.
constexpr std::array kKinds{Kind::real_to_halfcomplex,
                            Kind::halfcomplex_to_real,
                            Kind::hartley,
                            Kind::dct1,
                            Kind::dct3,
                            Kind::dct2,
                            Kind::dct4,
                            Kind::dst1,
                            Kind::dst3,
                            Kind::dst2,
                            Kind::dst4};

std::optional<std::int64_t> distance_between(const void* real, const void* imaginary,
                                             Precision precision) {
  if (imaginary == nullptr) return std::nullopt;
  return (reinterpret_cast<std::intptr_t>(imaginary) - reinterpret_cast<std::intptr_t>(real)) /
         real_bytes(precision);
}

}  // namespace

bool Problem::is_valid() const {
  for (size_t i = 0; i < kinds.size(); ++i) {
    if (kinds[i] < 0 || kinds[i] >= std::ssize(kKinds) ||
        (kKinds.at(kinds[i]) == Kind::dct1 && axes[i].size < 2))
      return false;
  }
  const bool has_several_axes =
      std::ranges::count_if(axes, [](const auto& axis) { return axis.size > 1; }) > 1;
  if (form == Form::complex_to_real && has_several_axes && (flags & kPreserveInput) != 0 &&
      !arrays.is_in_place())
    return false;
  return std::ranges::all_of(axes, [](const auto& axis) { return axis.size > 0; }) &&
         std::ranges::all_of(batch, [](const auto& loop) { return loop.size >= 0; });
}

bool Problem::is_empty() const {
  return std::ranges::any_of(batch, [](const auto& loop) { return loop.size == 0; });
}

std::vector<fft::Transform> Problem::transforms() const {
  fft::Transform first{
      .shape = {}, .axes = std::vector<int>(), .precision = precision, .norm = fft::Norm::none};
  first.input.imaginary_offset = distance_between(arrays.in, arrays.in_imaginary, precision);
  first.output.imaginary_offset = distance_between(arrays.out, arrays.out_imaginary, precision);
  const auto add = [&](const Dimension<std::int64_t>& dimension) {
    first.shape.push_back(dimension.size);
    first.input.strides.push_back(dimension.in_stride);
    first.output.strides.push_back(dimension.out_stride);
  };
  for (const auto& loop : batch) {
    if (loop.size > 1) add(loop);
  }
  std::map<Kind, std::vector<int>> groups;
  for (size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].size == 1 && form != Form::real_to_real && i + 1 < axes.size()) continue;
    groups[form == Form::real_to_real ? kKinds.at(kinds[i]) : static_cast<Kind>(form)].push_back(
        static_cast<int>(first.shape.size()));
    add(axes[i]);
  }
  // A real transform of no axes is one of a single point.
  if (axes.empty()) {
    groups[form == Form::real_to_real ? Kind::hartley : static_cast<Kind>(form)].push_back(
        static_cast<int>(first.shape.size()));
    add({1, 1, 1});
  }
  if (form == Form::complex_to_real || (form == Form::complex && sign != -1))
    first.direction = fft::Direction::inverse;
  std::vector<fft::Transform> all;
  for (const auto& [kind, its_axes] : groups) {
    first.kind = kind;
    first.axes = its_axes;
    all.push_back(first);
    first.input = first.output;
    first.in_place = true;
  }
  return all;
}

std::array<Dimensions, 2> embedded(Form form, int rank, const int* sizes, int count, Embedding in,
                                   Embedding out, bool is_in_place) {
  if (rank < 0) return {Dimensions{{-1, 0, 0}}};
  Dimensions axes(rank);
  const auto lay_out = [&](const Embedding& array, bool is_complex, auto stride_of) {
    const bool is_halved = form == Form::real_to_complex || form == Form::complex_to_real;
    std::uint64_t stride = array.stride;  // Sizes that overflow are refused later.
    for (int i = rank; i-- > 0;) {
      axes[i].size = sizes[i];
      axes[i].*stride_of = static_cast<std::int64_t>(stride);
      const std::int64_t half = sizes[i] / 2 + 1;
      const bool is_plain = !is_halved || i + 1 < rank || (!is_complex && !is_in_place);
      stride *= array.sizes != nullptr ? array.sizes[i]
                : is_plain             ? sizes[i]
                : is_complex           ? half
                                       : 2 * half;
    }
  };
  lay_out(in, form != Form::real_to_complex, &Dimension<std::int64_t>::in_stride);
  lay_out(out, form != Form::complex_to_real, &Dimension<std::int64_t>::out_stride);
  return {axes, {{count, in.distance, out.distance}}};
}

}  // namespace undula::compat::fftw
