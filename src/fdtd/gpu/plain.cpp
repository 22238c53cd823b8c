#include "fdtd/gpu/plain.hpp"

#include "core/jobs.hpp"
#include "fdtd/gpu/parameters.hpp"
#include "fdtd/math/in_memory.hpp"

namespace undula::fdtd::gpu {
namespace {

codegen::Kernel half_step(const Lattice& lattice, Field field, int threads) {
  codegen::Builder builder(field == kElectric ? "advance_e" : "advance_h", {.threads = threads});
  const Parameters p(builder, lattice, 0);
  const Value groups = builder.argument("groups_per_plane", codegen::Type::integer, {1, 1 << 30});
  const Value plane = builder.group_index() / groups;
  const Value in_plane = builder.group_index() % groups * threads + builder.thread_index();
  const Value copy = plane / p.depth;
  const Vector at{in_plane % lattice.pitch, within(in_plane / lattice.pitch, {0, 1 << 26}),
                  plane % p.depth};
  const Vector size{p.width, p.height, p.depth};
  builder.branch(both(at[0] < p.width, at[1] < p.height), [&] {
    const Value row_number = at[2] * p.height + at[1];
    const Value pitch = builder.integer(lattice.pitch);
    const Value own = copy * p.copy_stride + row_number * pitch * 6 + at[0];
    CellInMemory cell{
        .place = {p.fields_in, own},
        .pitch = pitch,
        .beside = {},
        .line = [&](int axis, int which) { return load(p.line(axis, field, which, at[axis])); }};
    const Vector stride{builder.integer(1), pitch * 6, p.height * pitch * 6};
    for (int a = 0; a < 3; ++a) {
      cell.beside[a] = field == kElectric
                           ? Place{p.fields_in, own - stride[a], builder.integer(0) < at[a]}
                           : Place{p.fields_in, own + stride[a], at[a] + 1 < size[a]};
    }
    const auto offset = [&](int store) {
      if (lattice.zones(store).empty()) return builder.integer(-1);
      const Vector parts{p.map(store, 0, at[0]), p.map(store, 1, at[1]), p.map(store, 2, at[2])};
      return select(minimum(minimum(parts[0], parts[1]), parts[2]) < 0, builder.integer(-1),
                    parts[0] + parts[1] + parts[2] + copy * p.memory_size);
    };
    const Value row = p.row_in(p.row_words(row_number * pitch + at[0], 1, {}), at[0], 1, 0);
    const Vector after = update(field, lattice.physics, cell,
                                {p.memory_in, offset, builder.integer(lattice.physics.poles)},
                                [&](Value slot) { return p.coefficient(row, slot); });
    cell.write(field, p.visit_site(field, after, row, 0, copy, {}));
  });
  return builder.finish();
}

}  // namespace

PlainStep::PlainStep(const Resident& resident)
    : resident_(resident), threads_(std::min(256, resident.device.info().threads_per_group)) {
  run_jobs(2, [&](size_t field) {
    halves_[field] = resident.device.driver().compile(
        half_step(resident.lattice, static_cast<Field>(field), threads_));
  });
}

void PlainStep::operator()(const State& state, const Buffer& table, const SiteData& sites) const {
  const Lattice& lattice = resident_.lattice;
  const int64_t groups = ceil_div(lattice.pitch * lattice.size[1], threads_);
  auto arguments = Parameters::arguments(resident_, table, state, state, sites);
  arguments.emplace_back(groups);
  for (const Field field : {kMagnetic, kElectric})
    halves_[field]->launch(groups * lattice.size[2] * lattice.copies, arguments, nullptr);
}

}  // namespace undula::fdtd::gpu
