#include "fft/cpu/codelets.hpp"

#include <fmt/core.h>

#include "codegen/print.hpp"
#include "fft/math/untangle.hpp"

namespace undula::fft::cpu {

using codegen::Space;
using codegen::Type;

std::string codelet_name(int radix, Turn turn) {
  return fmt::format("radix{}{}", radix,
                     turn == Turn::from_reals ? "_from_reals"
                     : turn == Turn::to_reals ? "_to_reals"
                                              : "");
}

std::string codelet_source(int radix, const Variant& variant, Turn turn) {
  codegen::Builder builder(codelet_name(radix, turn));
  const bool mirrors = radix == kUntangling && variant.reads_pairs;
  const auto arrays = [&](const std::string& name) {
    const auto first = builder.memory(name, Space::global, Type::float64);
    return std::array{
        first,
        builder.memory(name + "_second", mirrors ? Space::reversed : Space::global, Type::float64)};
  };
  const auto in = arrays("in");
  const auto out = arrays("out");
  const auto bases = builder.memory("bases", Space::uniform, Type::integer);
  const auto offsets = builder.memory("offsets", Space::uniform, Type::integer);
  const auto twiddles =
      builder.memory("twiddles", mirrors ? Space::table : Space::uniform, Type::float64);
  const auto ahead = builder.memory("ahead", Space::uniform, Type::float64);
  const Value count = builder.argument("count", Type::integer);
  const Value step = builder.argument("step", Type::integer);
  const Value apart = builder.argument("apart", Type::integer);
  const auto load = [&](codegen::MemoryRef memory, Value index) {
    return builder.load({memory, index}, 1)[0];
  };
  builder.loop(count, [&](Value j) {
    const Value from = load(bases, j * 3);
    const Value to = load(bases, j * 3 + 1);
    const Value roots = load(bases, j * 3 + 2);
    const auto read = [&](Value index, int array = 0) {
      return variant.reads_pairs ? codegen::load_complex({in.at(array), index})
                                 : Complex{load(in[0], index), load(in[1], index)};
    };
    const auto write = [&](Value index, Complex point, int array = 0) {
      if (variant.writes_pairs) return store_complex({out.at(array), index}, point);
      builder.store({out[0], index}, std::array{point.re});
      if (turn != Turn::to_reals) builder.store({out[1], index}, std::array{point.im});
    };
    if (radix == kUntangling) {
      const Complex weight =
          mirrors ? Complex{load(twiddles, roots),
                            load(twiddles, roots + load(offsets, builder.integer(0)))}
                  : codegen::load_complex({twiddles, roots});
      const std::array points{read(from), read(to, 1)};
      const auto [near, far] = untangle(points[0], points[1], weight);
      write(from, near);
      return write(to, far, 1);
    }
    builder.branch(builder.integer(0) < step, [&] {
      for (int i = 0; i < radix; ++i) {
        const Value line = j * step * radix + step * i;
        for (const Value index : {line, line + apart})
          builder.prefetch({ahead, index}, builder.integer(64));
      }
    });
    const auto input = [&](int i) {
      const Complex point = read(from + load(offsets, builder.integer(i)));
      const Value zero = builder.constant(Type::float64, 0);
      const bool is_own_mirror = 2 * i % radix == 0;
      if (turn == Turn::from_reals || (turn == Turn::to_reals && is_own_mirror))
        return Complex{point.re, zero};
      if (turn == Turn::to_reals) return 2 * i < radix ? point + point : Complex{zero, zero};
      if (!variant.has_twiddles) return point;
      return i == 0 ? point * load(twiddles, roots)
                    : point * codegen::load_complex({twiddles, roots + 2 * i});
    };
    butterfly(radix, input, [&](int i, Complex point) {
      if (turn != Turn::from_reals || 2 * i <= radix)
        write(to + load(offsets, builder.integer(radix + i)), point);
    });
  });
  return print_highway(builder.finish());
}

}  // namespace undula::fft::cpu
