#pragma once

#include <mutex>

#include "fft/program.hpp"
#include "fft/transform.hpp"
#include "runtime/workspace.hpp"

namespace undula::fft {

using Pointers = std::array<DevicePointer, kArrays>;

// A transform of arrays that are on its device: it chooses a solution, and checks the arrays.
class DevicePlan {
 public:
  DevicePlan(Statement statement, const Device& device, const Options& options);

  const Statement& statement() const { return statement_; }
  const Target& target() const { return *target_; }
  const Solution& solution() const { return program_.solution(); }

  void execute(const Pointers& arrays, void* stream, DevicePointer workspace = {}) const;

 private:
  const Program& unaligned_program() const;

  Statement statement_;
  std::shared_ptr<const Target> target_;
  Program program_;
  bool owns_workspace_;
  mutable runtime::Workspace workspace_;
  mutable std::once_flag unaligned_once_;
  mutable std::optional<Program> unaligned_;
};

// Refuses arrays that are missing, misaligned or overlapping. Returns whether all are at multiples
// of two real numbers.
bool check_arrays(const Statement& statement, const Pointers& arrays, Backend backend);

}  // namespace undula::fft
