#pragma once

#include <mutex>

#include "fftw/problem.hpp"

namespace undula::compat::fftw {

class Plan {
 public:
  // Null wherever FFTW's would be.
  static Plan* make(Problem problem) noexcept;
  // FFTW's MPI library makes plans of its own, which a program hands to the same functions.
  static bool is_ours(const void* plan);

  // FFTW has no way to report a failure here, so that ends the program.
  void execute(const Arrays& arrays) const noexcept;
  void execute() const noexcept { execute(problem_.arrays); }

  std::string describe() const;
  double operations() const;

 private:
  // The transforms for arrays that are one, or are apart. What cannot be written where it belongs
  // goes through a dense array.
  struct Way {
    std::vector<fft::Plan> steps;
    std::optional<fft::Transform> scattered;
  };

  explicit Plan(Problem problem);
  Way way_for(bool is_in_place, unsigned flags) const;

  static constexpr std::uint64_t kMark = 0xffff'616c'7564'6e75;  // No address.
  [[maybe_unused]] std::uint64_t mark_ = kMark;
  Problem problem_;
  int threads_;
  bool is_in_place_;
  Way planned_;
  mutable std::once_flag other_once_;
  mutable Way other_;
};

}  // namespace undula::compat::fftw
