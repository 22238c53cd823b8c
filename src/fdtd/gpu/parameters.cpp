#include "fdtd/gpu/parameters.hpp"

#include <bit>

namespace undula::fdtd::gpu {
namespace {

using codegen::Space;
using codegen::Type;

constexpr codegen::Range kExtent{1, 1 << 25};
constexpr codegen::Range kSize{0, int64_t{1} << 44};
constexpr int64_t kMostIndex = (int64_t{1} << 31) - 1;

}  // namespace

Parameters::Parameters(codegen::Builder& builder, const Lattice& lattice, int steps_per_pass)
    : builder(builder),
      lattice(lattice),
      type(codegen::real_type(lattice.precision)),
      widest(16 / real_bytes(lattice.precision)) {
  const bool in_place = steps_per_pass == 0;
  // Wide overlaps need the room in the cache that streamed stores leave them.
  const bool streams = steps_per_pass > 1;
  fields_in = builder.memory("fields_in", in_place ? Space::global : Space::table, type);
  fields_out = builder.memory("fields_out", streams ? Space::streamed : Space::global, type);
  memory_in = builder.memory("memory_in", in_place ? Space::global : Space::table, type);
  memory_out = builder.memory("memory_out", Space::streamed, type);
  rows_ = builder.memory("rows", Space::table, Type::word);
  table_ = builder.memory("table", Space::table, type);
  lines_ = builder.memory("lines", Space::table, type);
  maps_ = builder.memory("maps", Space::table, Type::integer);
  drives_ = builder.memory("drives", Space::table, type);
  captures_ = builder.memory("captures", Space::global, type);
  width = builder.argument("width", Type::integer, kExtent);
  height = builder.argument("height", Type::integer, kExtent);
  depth = builder.argument("depth", Type::integer, kExtent);
  line_stride_ = builder.argument("line_stride", Type::integer, kExtent);
  copy_stride = builder.argument("copy_stride", Type::integer, kSize);
  memory_size = builder.argument("memory_size", Type::integer, kSize);
  first_site = builder.argument("first_site", Type::integer, {0, kMostIndex});
  first_probe_ = builder.argument("first_probe", Type::integer, {0, kMostIndex});
  row_count = builder.argument("row_count", Type::integer, {0, kMostIndex});
  copies_ = builder.argument("copies", Type::integer, kExtent);
}

std::vector<runtime::Argument> Parameters::arguments(const Resident& resident, const Buffer& table,
                                                     const State& from, const State& to,
                                                     const SiteData& sites,
                                                     std::initializer_list<DevicePointer> more) {
  const Lattice& lattice = resident.lattice;
  std::vector<runtime::Argument> all{from.fields,
                                     to.fields,
                                     from.memory,
                                     to.memory,
                                     resident.rows.pointer(),
                                     table.pointer(),
                                     resident.lines.pointer(),
                                     resident.maps.pointer(),
                                     sites.drives,
                                     sites.captures};
  all.append_range(more);
  all.insert(all.end(), {lattice.size[0], lattice.size[1], lattice.size[2], lattice.line_stride,
                         from.copy_stride, lattice.memory_size, lattice.first_site,
                         lattice.first_probe, lattice.rows, int64_t{lattice.copies}});
  return all;
}

Place Parameters::line(int axis, Field field, int which, Value i) const {
  return {lines_, line_stride_ * line_number(axis, field, which) + i + kLineMargin};
}

Value Parameters::map(int store, int axis, Value i) const {
  return load({maps_, line_stride_ * map_number(store, axis) + i + kLineMargin},
              {-1, axis == 2 ? kSize.high : kMostIndex});
}

std::vector<Value> Parameters::row_words(Value cell, int count, Value guard) const {
  const int per_word = 32 / lattice.row_bits;
  return builder.load({rows_, cell / per_word, guard}, std::max(1, count / per_word));
}

Value Parameters::row_in(std::span<const Value> words, Value x, int count, int which) const {
  const int per_word = 32 / lattice.row_bits;
  const Value place = count >= per_word ? builder.integer(which % per_word) : x % per_word + which;
  return extract(words[which / per_word], place * lattice.row_bits, lattice.row_bits);
}

std::vector<Value> Parameters::coefficients(Value row, int first, int count) const {
  std::vector<Value> values;
  while (std::ssize(values) < count) {
    const int slot = first + static_cast<int>(values.size());
    const unsigned left = count - values.size();
    const int piece =
        std::min({widest, static_cast<int>(std::bit_ceil(left)), slot % 4 == 0 ? 4 : 2 - slot % 2});
    const auto part = builder.load({table_, row * lattice.physics.row_width() + slot}, piece);
    values.append_range(part);
  }
  values.resize(count);
  return values;
}

Vector Parameters::visit_site(Field field, Vector values, Value row, int step, Value copy,
                              Value is_owner) const {
  const auto place = [&](MemoryRef memory, Value first, int part) {
    const Value site = (copies_ * step + copy) * (row_count - first) + row - first;
    return Place{memory, site * kSiteWidth + (4 * field + part), first - 1 < row};
  };
  for (int part = 0; part < 3; part += widest) {
    auto numbers = builder.load(place(drives_, first_site, part), widest);
    for (int k = 0; k < std::min(widest, 3 - part); ++k)
      numbers[k] = values[part + k] = values[part + k] + numbers[k];
    Place capture = place(captures_, first_probe_, part);
    capture.guard = both(capture.guard, is_owner);
    builder.store(capture, numbers);
  }
  return values;
}

}  // namespace undula::fdtd::gpu
