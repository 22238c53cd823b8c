#include "fdtd/taps.hpp"

namespace undula::fdtd {

WeightedTap quadrature(const Grid& grid, int component, const Box& box) {
  WeightedTap weighted{{component, {}}, {}};
  std::array<std::vector<double>, 3> lengths;
  for (int a = 0; a < 3; ++a) {
    const bool half = is_half(component, a);
    if (box.low[a] == box.high[a]) {
      weighted.tap.places[a] = {box.low[a]};
      lengths[a] = {1};
      continue;
    }
    for (const Weighted& part : grid.axes[a].overlaps(box.low[a], box.high[a], half)) {
      weighted.tap.places[a].push_back(grid.axes[a].position(part.index, half));
      lengths[a].push_back(part.weight);
    }
  }
  weighted.tap.points().for_each([&](const Index3& n) {
    weighted.weights.push_back(lengths[0][n[0]] * lengths[1][n[1]] * lengths[2][n[2]]);
  });
  return weighted;
}

Cells own_points(const Tap& tap, const Grid& grid, const Slab& slab) {
  const Axis& axis = grid.axes[slab.axis];
  const auto before = [&](int64_t plane, bool is_end) {
    const std::vector<double>& places = tap.places[slab.axis];
    return is_end ? 0 : std::ranges::count_if(places, [&](double place) {
      return axis.stencil(place, is_half(tap.component, slab.axis))[0].index + axis.ghosts < plane;
    });
  };
  const bool is_last = slab.ranks.rank + 1 == slab.ranks.size;
  return tap.points().along(slab.axis, before(slab.first_owned, slab.ranks.rank == 0),
                            is_last ? tap.points().high[slab.axis] : before(slab.end_owned, false));
}

int64_t Taps::add_sums(const Tap& tap, int copy, int64_t first, int64_t count) {
  constexpr int64_t kFrequenciesAtOnce = 16;
  const Cells own = own_points(tap, grid_, slab_);
  const Index3 counts{own.extent(0), own.extent(1), own.extent(2)};
  const int64_t points = own.count();
  const int64_t width = count > 0 ? 2 : 1;
  // Threads run along the lattice's first axis on which there is more than one place.
  std::array order{grid_.rotation, (grid_.rotation + 1) % 3, (grid_.rotation + 2) % 3};
  std::stable_partition(order.begin(), order.end(),
                        [&](int a) { return tap.places[a].size() > 1; });
  const Index3 field_strides{1, 6 * lattice_.pitch, lattice_.plane_size()};
  const Index3 output_strides{width, width * counts[0], width * counts[0] * counts[1]};
  TapJob job{.copy = copy,
             .component = grid_.lattice_component(tap.component) * lattice_.pitch,
             .counts = {counts[order[0]], counts[order[1]]},
             .frequency_stride = width * points};
  for (int k = 0; k < 3; ++k) {
    const int a = order[k];
    job.stencils[k] = std::ssize(offsets_);
    job.strides[k] = output_strides[a];
    for (const double place : std::span(tap.places[a]).subspan(own.low[a], counts[a])) {
      for (const Weighted& part : grid_.axes[a].stencil(place, is_half(tap.component, a))) {
        offsets_.push_back(
            (part.index + grid_.axes[a].ghosts - (a == slab_.axis ? slab_.first : 0)) *
            field_strides[grid_.lattice_axis(a)]);
        weights_.push_back(part.weight);
      }
    }
  }
  const int64_t start = size_;
  for (int64_t done = 0; points > 0 && (done == 0 || done < count); done += kFrequenciesAtOnce) {
    job.output = size_;
    job.first_phasor = first + done;
    job.frequencies = std::min(kFrequenciesAtOnce, count - done);
    for (int64_t row = 0; row < points / job.counts[0]; ++row)
      groups_.push_back({std::ssize(jobs_), row});
    jobs_.push_back(job);
    size_ += job.frequency_stride * std::max<int64_t>(1, job.frequencies);
    items_ += points;
  }
  return start;
}

void Taps::prepare(const Kernels& kernels) {
  kernels_ = &kernels;
  const Device& device = kernels.device();
  tables_ = {buffer_of(device, groups_), buffer_of(device, jobs_), buffer_of(device, offsets_),
             real_buffer(device, lattice_.precision, weights_)};
}

void Taps::launch(const runtime::PortableKernel& kernel, const State& state, DevicePointer phasors,
                  DevicePointer output) const {
  if (groups_.empty()) return;
  (*kernels_)[kernel].launch(
      std::ssize(groups_), items_,
      {state.fields, output, phasors, tables_[0].pointer(), tables_[1].pointer(),
       tables_[2].pointer(), tables_[3].pointer(), state.copy_stride});
}

void Taps::gather(const State& state, DevicePointer output) const {
  launch(kGather, state, state.fields, output);
}

void Taps::accumulate(const State& state, DevicePointer phasors, DevicePointer sums) const {
  launch(kAccumulate, state, phasors, sums);
}

}  // namespace undula::fdtd
