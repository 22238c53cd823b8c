#include "fdtd/stepper.hpp"

namespace undula::fdtd {

Resident::Resident(const Device& device, const Lattice& lattice)
    : device(device),
      lattice(lattice),
      rows(device, lattice.packed_rows()),
      lines(real_buffer(device, lattice.precision, lattice.lines)),
      maps(buffer_of(device, lattice.maps)) {}

}  // namespace undula::fdtd
