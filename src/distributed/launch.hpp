#pragma once

#include <undula/ranks.hpp>

// MPI is opened at run time, so that one build starts on machines without it.
namespace undula::distributed {

// Whether mpirun, or the like, has started several of this program.
bool is_launched();

// The communicator with this Fortran handle. With none, it starts MPI and gives all ranks.
std::shared_ptr<Ranks> open_mpi(const int* handle = nullptr);

}  // namespace undula::distributed
