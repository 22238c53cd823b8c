#pragma once

#include "fdtd/archive.hpp"
#include "fdtd/batch.hpp"
#include "runtime/exchange.hpp"

namespace undula::fdtd {

// The state of a slab as a part of the whole: what goes to the neighbours, and to a checkpoint.
class Halos {
 public:
  Halos(const Batch& batch, const Device& device);

  // Between these two, nothing may touch the halos or change the planes that are lent.
  void send(const State& state);
  void await();
  void keep(Archive& archive, const State& state) const;

 private:
  // The fields or one store, of one copy.
  struct Array {
    bool is_fields;
    int copy;
    std::vector<int64_t> planes;  // Where each starts, in bytes, and where the last ends.
  };
  DevicePointer start_of(const Array& array, const State& state) const;

  const Slab& slab_;
  const Lattice& lattice_;
  Device device_;
  std::vector<Array> arrays_;
  runtime::Exchange exchange_;
};

}  // namespace undula::fdtd
