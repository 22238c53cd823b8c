#include "distributed/launch.hpp"

#include <algorithm>

#include "runtime/shared_library.hpp"

namespace undula::distributed {

bool is_launched() {
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"},
                             [](const char* name) {
                               const char* const size = std::getenv(name);
                               return size != nullptr && std::string_view(size) != "1";
                             }) ||
         (std::getenv("PMIX_RANK") != nullptr && std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr);
}

std::shared_ptr<Ranks> open_mpi(const int* handle) {
  std::vector<std::string> names{UNDULA_MPI_SONAME};
  for (const char* folder : {".", "lib", "../" UNDULA_LIBRARY_FOLDER, "../lib"})
    names.insert(names.end() - 1, runtime::own_file().parent_path() / folder / UNDULA_MPI_SONAME);
  const runtime::SharedLibrary library("Undula's MPI component, or the MPI that it was built with",
                                       names);
  void (*const open)(const int*, std::shared_ptr<Ranks>*) = library["undula_mpi_open"];
  std::shared_ptr<Ranks> ranks;
  open(handle, &ranks);
  return ranks;
}

}  // namespace undula::distributed
