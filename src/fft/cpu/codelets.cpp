#include "fft/cpu/codelets.hpp"

#include <fmt/core.h>

#include "codegen/print.hpp"
#include "fft/math/untangle.hpp"

namespace undula::fft::cpu {

using codegen::Space;
using codegen::Type;

std::string codelet_source(int radix, const Variant& variant) {
  codegen::Builder builder(fmt::format("radix{}", radix));
  const auto in = builder.memory("in", Space::global, Type::float64);
  const auto out = builder.memory("out", Space::global, Type::float64);
  const auto bases = builder.memory("bases", Space::uniform, Type::integer);
  const auto offsets = builder.memory("offsets", Space::uniform, Type::integer);
  const auto twiddles = builder.memory("twiddles", Space::uniform, Type::float64);
  const Value count = builder.argument("count", Type::integer);
  const Value in_imaginary = builder.argument("in_imaginary", Type::integer);
  const Value out_imaginary = builder.argument("out_imaginary", Type::integer);
  const auto load = [&](codegen::MemoryRef memory, Value index) {
    return builder.load({memory, index}, 1)[0];
  };
  builder.loop(count, [&](Value j) {
    const Value from = load(bases, j * 3);
    const Value to = load(bases, j * 3 + 1);
    const Value roots = load(bases, j * 3 + 2);
    const auto read = [&](Value index) {
      return variant.reads_pairs ? codegen::load_complex({in, index})
                                 : Complex{load(in, index), load(in, index + in_imaginary)};
    };
    const auto write = [&](Value index, Complex point) {
      if (variant.writes_pairs) return store_complex({out, index}, point);
      builder.store({out, index}, std::array{point.re});
      builder.store({out, index + out_imaginary}, std::array{point.im});
    };
    if (radix == kUntangling) {
      const std::array points{read(from), read(to), codegen::load_complex({twiddles, roots})};
      const auto [near, far] = untangle(points[0], points[1], points[2]);
      write(from, near);
      return write(to, far);
    }
    const auto input = [&](int i) {
      const Complex point = read(from + load(offsets, builder.integer(i)));
      if (!variant.has_twiddles) return point;
      return i == 0 ? point * load(twiddles, roots)
                    : point * codegen::load_complex({twiddles, roots + 2 * i});
    };
    butterfly(radix, input, [&](int i, Complex point) {
      write(to + load(offsets, builder.integer(radix + i)), point);
    });
  });
  return print_highway(builder.finish());
}

}  // namespace undula::fft::cpu
