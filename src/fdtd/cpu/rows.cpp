#include "fdtd/cpu/rows.hpp"

#include <fmt/format.h>

#include "codegen/print.hpp"
#include "fdtd/math/in_memory.hpp"

namespace undula::fdtd::cpu {
namespace {

using codegen::Space;
using codegen::Type;

constexpr std::string_view kFile = R"(// Written by the build.
#include "fdtd/cpu/rows.hpp"
#include "runtime/cpu/targets.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "{path}"
#include <hwy/foreach_target.h>
#include "runtime/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fdtd::cpu::HWY_NAMESPACE {{
namespace {{
using namespace runtime::HWY_NAMESPACE;
{functions}
template <class T, auto kUpdate>
HWY_FLATTEN void on_row(const Row<T>& row) {{
  constexpr long kCount = kLanes<hn::ScalableTag<T>>;
  kUpdate(row.fields, row.memory, row.lines, row.lines, row.table, row.entries, row.maps, kCount,
          (row.width + kCount - 1) / kCount, row.pitch, row.line_stride, row.y, row.z, row.to_y,
          row.to_z, row.stores[0], row.stores[1], row.stores[2], row.stores[3], row.poles);
}}
template <class T>
RowCodelet<T> find(int kind) {{
  switch (kind) {{
{cases}    default: return nullptr;
  }}
}}
RowCodelet<float> find_float(int kind) {{ return find<float>(kind); }}
RowCodelet<double> find_double(int kind) {{ return find<double>(kind); }}
}}
}}
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace undula::fdtd::cpu {{
HWY_EXPORT(find_float);
HWY_EXPORT(find_double);
template <> RowCodelet<float> find_row_codelet(int kind) {{ return HWY_DYNAMIC_DISPATCH(find_float)(kind); }}
template <> RowCodelet<double> find_row_codelet(int kind) {{ return HWY_DYNAMIC_DISPATCH(find_double)(kind); }}
}}
#endif
)";

// An entry has the coefficients of one field alone.
std::string row_source(Field field, const Physics& physics) {
  codegen::Builder builder(fmt::format("row{}", row_kind(field, physics)));
  const auto fields = builder.memory("fields", Space::global, Type::float64);
  const auto memory = builder.memory("memory", Space::global, Type::float64);
  const auto x_lines = builder.memory("x_lines", Space::table, Type::float64);
  const auto lines = builder.memory("lines", Space::uniform, Type::float64);
  const auto table = builder.memory("table", Space::table, Type::float64);
  const auto entries = builder.memory("entries", Space::uniform, Type::integer);
  const auto maps = builder.memory("maps", Space::uniform, Type::integer);
  const auto argument = [&](const std::string& name) {
    return builder.argument(name, Type::integer);
  };
  const Value lanes = builder.argument("lanes", Type::integer, {1, kChunk});
  const Value vectors = builder.argument("vectors", Type::integer, {0, int64_t{1} << 40});
  const Value pitch = argument("pitch");
  const Value line_stride = argument("line_stride");
  const std::array at{argument("y"), argument("z")};
  const Vector to{builder.integer(field == kElectric ? -1 : 1), argument("to_y"), argument("to_z")};
  const std::array stores{argument("psi_x"), argument("psi_y"), argument("psi_z"),
                          argument("states")};
  const Value poles = argument("poles");
  const auto in_line = [&](int number, Value i) { return line_stride * number + i + kLineMargin; };
  std::array<Vector, 2> across;
  for (int a = 0; a < 2; ++a) {
    for (int which = 0; which < 3; ++which)
      across[a][which] = load({lines, in_line(line_number(a + 1, field, which), at[a])});
  }
  builder.loop(vectors, [&](Value v) {
    const Value x = v * lanes;
    const CellInMemory cell{
        {fields, x},
        pitch,
        {{{fields, x + to[0]}, {fields, x + to[1]}, {fields, x + to[2]}}},
        [&](int axis, int which) {
          return axis > 0 ? across[axis - 1][which]
                          : load({x_lines, in_line(line_number(0, field, which), x)});
        }};
    // A missing row is far enough below zero to outweigh any x.
    const auto offset = [&](int store) {
      if (store == 1 || store == 2) return stores[store] + x / kChunk * (4 * kChunk) + x % kChunk;
      const Value along_x = load({maps, in_line(map_number(store, 0), x)});
      return select(along_x < 0, along_x, along_x + stores[store]);
    };
    const Value entry = load({entries, x / kChunk}) + x % kChunk;
    cell.write(field, update(field, physics, cell, {memory, offset, poles},
                             [&](Value slot) { return load({table, entry + slot * kChunk}); }));
  });
  return print_highway(builder.finish());
}

}  // namespace

std::string rows_source(const std::string& path) {
  std::string functions;
  std::string cases;
  const auto add = [&](Field field, const Physics& physics) {
    functions += row_source(field, physics);
    cases += fmt::format("    case {0}: return on_row<T, row{0}<hn::ScalableTag<T>>>;\n",
                         row_kind(field, physics));
  };
  for (const Response response : {Response::vacuum, Response::lossless, Response::lossy}) {
    add(kElectric, {.response = {response, Response::vacuum}});
    add(kMagnetic, {.response = {Response::vacuum, response}});
  }
  for (const int order : {1, 2}) add(kElectric, {{Response::lossy, Response::vacuum}, 1, order});
  return fmt::format(kFile, fmt::arg("path", path), fmt::arg("functions", functions),
                     fmt::arg("cases", cases));
}

}  // namespace undula::fdtd::cpu
