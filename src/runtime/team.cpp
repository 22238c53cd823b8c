#include "runtime/team.hpp"

#include <fmt/format.h>

#include "codegen/print.hpp"
#include "core/integers.hpp"

namespace undula::runtime {
namespace {

using codegen::Space;
using codegen::Type;
using codegen::Value;

constexpr int kMostLanes = 16;

constexpr std::string_view kVectorFile = R"(// Written by the build.
#include <cmath>
#include "runtime/team_function.hpp"
#include "runtime/cpu/targets.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "{path}"
#include <hwy/foreach_target.h>
#include "runtime/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace {space}::HWY_NAMESPACE {{
namespace {{
using namespace runtime::HWY_NAMESPACE;
using uint = unsigned;
{functions}
runtime::VectorKernel find(std::string_view name, Precision precision) {{
{cases}  return {{}};
}}
}}
}}
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace {space} {{
HWY_EXPORT(find);
runtime::VectorKernel vector_kernel(std::string_view name, Precision precision) {{
  return HWY_DYNAMIC_DISPATCH(find)(name, precision);
}}
}}
#endif
)";

}  // namespace

Team::Team(codegen::Builder& builder, const TeamTraits& traits, const TeamShape& shape)
    : builder(builder),
      traits(traits),
      real(codegen::real_type(traits.precision)),
      wide(traits.has_float64 ? Type::float64 : Type::float32),
      shape_(shape) {
  const Value items = builder.argument("items", Type::integer, {1, (int64_t{1} << 31) - 1024});
  size = traits.is_vector ? builder.make(codegen::Op::lanes, Type::integer, {}, {1, kMostLanes})
                          : builder.integer(shape.size);
  member = builder.thread_index() % shape.size;
  index_ = builder.thread_index() / shape.size;
  item = within(builder.group_index() * shape.teams + index_, {0, (int64_t{1} << 31) - 1});
  is_live = shape.teams == 1 ? builder.truth(true) : item < items;
  if (shape.teams > 1) item = minimum(item, items - 1);
}

codegen::MemoryRef Team::input(const std::string& name, Type type) const {
  return builder.memory(name, Space::table, type);
}

codegen::MemoryRef Team::output(const std::string& name) const {
  return builder.memory(name, Space::global, real);
}

Value Team::integer_argument(const std::string& name, codegen::Range range) const {
  const Value given = builder.argument(name, Type::integer, range);
  return traits.known.contains(name) ? builder.integer(traits.known.at(name)) : given;
}

Value Team::count(const std::string& name) const { return integer_argument(name, kCounts); }

Value Team::divisor(const std::string& name) const {
  return integer_argument(name, {1, kCounts.high});
}

Value Team::offset(const std::string& name) const { return integer_argument(name, kOffsets); }

codegen::Place Team::reserve(int count) {
  // The teams of one warp get other banks.
  const int64_t stride = shape_.size < 32 ? round_up(count, 32) + 4 : round_up(count, 16);
  const Value first = index_ * stride + reserved_;
  reserved_ += stride * shape_.teams;
  return {builder.shared_memory(real, reserved_), first};
}

void Team::spread(Value count, const std::function<void(Value, Value)>& work) const {
  const auto round = [&](Value number) {
    const Value i = within(number * size + member, {0, count.range().high + shape_.size});
    work(i, i < count);
  };
  if (!traits.is_vector && count.range().high <= shape_.size) return round(builder.integer(0));
  builder.repeat((count + size - 1) / size, round, 3);
}

Value Team::reduce(Value mine, const std::function<Value(Value, Value)>& combine) {
  const codegen::Place room = reserve(shape_.size);
  builder.barrier();
  codegen::store({room.memory, room.index + member}, mine);
  builder.barrier();
  const codegen::Variable all(load(room));
  builder.loop(size - 1, [&](Value i) {
    const Value other = codegen::load({room.memory, room.index + i + 1});
    all.set(combine(all.get(), other));
  });
  return all.get();
}

codegen::Kernel TeamKernel::build(const TeamTraits& traits, const TeamShape& shape) const {
  codegen::Builder builder(
      name, {.threads = shape.size * shape.teams, .resident_groups = shape.resident_groups});
  Team team(builder, traits, shape);
  emit(team);
  return builder.finish();
}

std::string vector_source(std::span<const TeamKernel> kernels, const std::string& space,
                          const std::string& path) {
  std::string functions;
  std::string cases;
  for (const TeamKernel& written : kernels) {
    for (const Precision precision : {Precision::float32, Precision::float64}) {
      codegen::Kernel kernel = written.build({precision, true}, {kMostLanes, 1});
      kernel.name += fmt::format("_in_{}", real_bytes(precision));
      functions += print_lanes(kernel, codegen::real_type(precision));
      cases += fmt::format(
          "  if (name == \"{}\" && real_bytes(precision) == {}) return "
          "{{runtime::run_serially<{}>, kLanes<hn::ScalableTag<{}>>}};\n",
          written.name, real_bytes(precision), kernel.name,
          precision == Precision::float32 ? "float" : "double");
    }
  }
  return fmt::format(kVectorFile, fmt::arg("path", path), fmt::arg("space", space),
                     fmt::arg("functions", functions), fmt::arg("cases", cases));
}

}  // namespace undula::runtime
