#pragma once

#include "runtime/team_function.hpp"
#include "runtime/workspace.hpp"

namespace undula::channel {

// Makes the mean power over some axes of a complex, row-major array 1, where it is not 0.
class Normalizer {
 public:
  Normalizer(const runtime::Site& site, std::span<const std::int64_t> shape,
             std::span<const int> axes);

  void run(DevicePointer values, void* stream) const;

 private:
  Precision precision_;
  std::array<std::int64_t, 4> sizes_;  // Kept, averaged, kept and averaged; the last in reals.
  std::int64_t parts_per_run_, items_;
  runtime::TeamFunction norms_, divide_;
  mutable runtime::Workspace workspace_;
};

}  // namespace undula::channel
