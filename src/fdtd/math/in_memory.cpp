#include "fdtd/math/in_memory.hpp"

namespace undula::fdtd {
namespace {

using codegen::Place;

Place moved(Place place, Value distance) {
  place.index = place.index + distance;
  return place;
}

// Calls `change` on `count` components of a store, and writes them back.
void modify(const Place& first, int count, const std::function<void(std::span<Value>)>& change) {
  const auto component = [&](int k) { return Place{first.memory, first.index + k * kChunk}; };
  std::vector<Value> state(count);
  for (int k = 0; k < count; ++k) state[k] = load(component(k));
  change(state);
  for (int k = 0; k < count; ++k) store(component(k), state[k]);
}

}  // namespace

Vector CellInMemory::read(Field field) const {
  Vector values;
  for (int c = 0; c < 3; ++c) values[c] = load(moved(place, pitch * (3 * field + c)));
  return values;
}

void CellInMemory::write(Field field, const Vector& values) const {
  for (int c = 0; c < 3; ++c) store(moved(place, pitch * (3 * field + c)), values[c]);
}

Differences CellInMemory::changes(Field field) const {
  return differences(field, read(1 - field), [&](int axis, int c) {
    return load(moved(beside[axis], pitch * (3 * (1 - field) + c)));
  });
}

Vector update(Field field, const Physics& physics, const CellInMemory& cell,
              const StoresInMemory& stores, const std::function<Value(Value)>& coefficient) {
  codegen::Builder& builder = *cell.pitch.builder;
  const Vector before = cell.read(field);
  const Differences changes = cell.changes(field);
  std::array<codegen::Variable, 3> total;
  for (int c = 0; const Value part : curl(changes, cell.slopes()))
    total[c++] = codegen::Variable(part);
  const auto so_far = [&] { return Vector{total[0].get(), total[1].get(), total[2].get()}; };
  for (int axis = 0; axis < 3; ++axis) {
    const Value offset = stores.offset(axis);
    builder.branch(builder.integer(-1) < offset, [&] {
      modify({stores.memory, offset + 2 * field * kChunk}, 2, [&](std::span<Value> psi) {
        Vector sum = so_far();
        const Value decay = cell.line(axis, kPsiDecay);
        absorb(axis, changes, decay, cell.line(axis, kPsiGain), psi.first<2>(), sum);
        for (int c = 0; c < 3; ++c) total[c].set(sum[c]);
      });
    });
  }
  if (field == kElectric && physics.poles > 0) {
    const Value offset = stores.offset(kPoleStore);
    const int order = physics.pole_order;
    builder.loop(select(offset < 0, builder.integer(0), stores.poles), [&](Value pole) {
      for (int c = 0; c < 3; ++c) {
        const Value first = (pole * 3 + c) * order;
        std::vector<Value> own(2 * order);
        for (int k = 0; k < 2 * order; ++k)
          own[k] = coefficient(first * 2 + (physics.first_pole_slot() + k));
        modify({stores.memory, offset + first * kChunk}, order, [&](std::span<Value> state) {
          Value sum = total[c].get();
          polarize(before[c], own, state, sum);
          total[c].set(sum);
        });
      }
    });
  }
  return advance(field, physics, before, so_far(),
                 [&](int slot) { return coefficient(builder.integer(slot)); });
}

}  // namespace undula::fdtd
