#include "fdtd/ghosts.hpp"

namespace undula::fdtd {
namespace {

struct Move {
  int64_t to, from;
  std::complex<double> phase;
};

}  // namespace

Ghosts::Ghosts(const Batch& batch, const Kernels& kernels) : batch_(batch), kernels_(kernels) {
  if (std::ranges::none_of(batch.model.grid.axes, &Axis::is_periodic)) return;
  const Lattice& lattice = batch.lattice;
  const Index3 strides{1, 6 * lattice.pitch, lattice.plane_size()};
  add(true, [&](int axis, int64_t i) { return strides[axis] * i; }, 6, lattice.pitch);
  for (int store = 0; store < kStores; ++store) {
    if (!lattice.zones(store).empty())
      add(
          false, [&](int axis, int64_t i) { return lattice.map(store, axis, i); },
          lattice.components(store), kChunk);
  }
}

// One copy is for the ghosts within planes, and one for the ghost planes. Both read only real
// cells. A plane that has come from another rank is turned where it is, with its real cells last.
void Ghosts::add(bool is_fields, const Offsets& offset, int components, int64_t component_stride) {
  const Grid& grid = batch_.model.grid;
  const Slab& slab = batch_.model.slab;
  std::array<std::vector<Move>, 3> along;
  for (int a = 0; a < 3; ++a) {
    const Axis& axis = grid.axes[a];
    const int own = grid.lattice_axis(a);
    for (int64_t i = 0; i < batch_.lattice.size[own]; ++i) {
      const auto [home, phase] = axis.home(i + (own == 2 ? slab.first : 0) - axis.ghosts);
      const Move move{offset(own, i),
                      offset(own, own == 2 && slab.is_shared() ? i : home + axis.ghosts), phase};
      if (move.to >= 0 && move.from >= 0) along[own].push_back(move);
    }
  }
  enum class Which { ghosts, real, all };
  const auto list = [&](std::vector<Copy>& copies, Which cells, bool of_ghost_planes) {
    std::vector<int64_t> moves;
    std::vector<double> phases;
    const auto note = [&](const Move& move) {
      moves.insert(moves.end(), {move.to, move.from});
      phases.insert(phases.end(), {move.phase.real(), move.phase.imag()});
    };
    std::vector<Move> outer = along[2];
    std::erase_if(outer, [&](const Move& move) {
      return (move.to != move.from || move.phase != 1.0) != of_ghost_planes;
    });
    if (outer.empty()) return;
    for (const Move& y : along[1]) {
      for (int64_t c = 0; c < components * component_stride; c += component_stride) {
        for (const Move& x : along[0]) {
          if (cells == Which::all || (cells == Which::ghosts) == (x.to != x.from || y.to != y.from))
            note({x.to + y.to + c, x.from + y.from + c, x.phase * y.phase});
        }
      }
    }
    const int64_t inner = std::ssize(moves) / 2;
    if (inner == 0) return;
    std::ranges::for_each(outer, note);
    copies.push_back({is_fields, inner, std::ssize(outer), buffer_of(kernels_.device(), moves),
                      real_buffer(kernels_.device(), kernels_.precision(), phases)});
  };
  list(copies_, Which::ghosts, false);
  if (!slab.is_shared()) return list(copies_, Which::all, true);
  list(turns_, Which::ghosts, true);
  list(turns_, Which::real, true);
}

void Ghosts::run(const std::vector<Copy>& copies, const State& state) const {
  const int parts = batch_.model.parts();
  for (const Copy& copy : copies) {
    const int64_t stride = copy.is_fields ? state.copy_stride : batch_.lattice.memory_size;
    const int64_t rounds = copy.outer * batch_.runs;
    kernels_[kWrap].launch(
        rounds * ceil_div(copy.inner, kItemsPerGroup), rounds * copy.inner,
        {copy.is_fields ? state.fields : state.memory, copy.moves.pointer(), copy.phases.pointer(),
         copy.inner, copy.outer, parts * stride, (parts - 1) * stride});
  }
}

}  // namespace undula::fdtd
