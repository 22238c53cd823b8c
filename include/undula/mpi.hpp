#pragma once

#include <mpi.h>

#include <undula/distributed.hpp>

// In libundula_mpi.so, which is the target undula::undula_mpi.
namespace undula {

/// The processes of a communicator, which all must call this. Messages go on a copy of it.
UNDULA_API std::shared_ptr<Ranks> mpi_ranks(MPI_Comm communicator);

}  // namespace undula
