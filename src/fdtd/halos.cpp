#include "fdtd/halos.hpp"

namespace undula::fdtd {

Halos::Halos(const Batch& batch, const Device& device)
    : slab_(batch.model.slab),
      lattice_(batch.lattice),
      device_(device),
      exchange_(slab_.ranks, device) {
  for (int copy = 0; copy < lattice_.copies; ++copy) {
    int64_t place = 0;
    for (int store = -1; store < kStores; ++store) {
      if (store == 0) place = 0;
      Array& array = arrays_.emplace_back(Array{store < 0, copy, {place}});
      for (int64_t z = 0; z < lattice_.size[2]; ++z) {
        const int64_t numbers = store < 0                       ? lattice_.plane_size()
                                : lattice_.map(store, 2, z) < 0 ? 0
                                                                : lattice_.store_plane_sizes[store];
        array.planes.push_back(place += numbers * real_bytes(lattice_.precision));
      }
    }
  }
}

DevicePointer Halos::start_of(const Array& array, const State& state) const {
  const int64_t copies = int64_t{array.copy} * real_bytes(lattice_.precision);
  return array.is_fields ? state.fields + copies * state.copy_stride
                         : state.memory + copies * lattice_.memory_size;
}

// Where both neighbours are one rank, what goes down must be what comes from above.
void Halos::send(const State& state) {
  const auto parts = [&](bool are_own) {
    std::vector<runtime::Exchange::Part> all;
    for (const int side : {are_own ? 0 : 1, are_own ? 1 : 0}) {
      const int64_t cut = (side == 0 ? slab_.first_owned : slab_.end_owned) - slab_.first;
      const int64_t first = (side == 0) == are_own ? cut : cut - slab_.lent[side];
      for (const Array& array : arrays_) {
        const int64_t bytes = array.planes[first + slab_.lent[side]] - array.planes[first];
        if (bytes > 0)
          all.push_back(
              {slab_.neighbours[side], start_of(array, state) + array.planes[first], bytes});
      }
    }
    return all;
  };
  exchange_.expect(parts(false));
  exchange_.send(parts(true));
}

void Halos::await() { exchange_.finish(); }

// The ranks at the ends keep the ghost planes of a periodic axis.
void Halos::keep(Archive& archive, const State& state) const {
  const Ranks& ranks = slab_.ranks;
  const int64_t first = ranks.rank == 0 ? 0 : slab_.first_owned - slab_.first;
  const int64_t end = (ranks.rank + 1 == ranks.size ? slab_.end : slab_.end_owned) - slab_.first;
  for (const Array& array : arrays_) {
    const int64_t start = array.planes.front();
    archive.spread(
        slab_.ranks, device_, start_of(array, state) + start,
        {array.planes[first] - start, array.planes[end] - start, array.planes.back() - start});
  }
}

}  // namespace undula::fdtd
