#pragma once

#include <array>
#include <cstdlib>
#include <functional>
#include <undula/device.hpp>

namespace undula {

/// Processes that work on one problem, each on its own device. <undula/mpi.hpp> makes them. Every
/// rank must make the same calls in the same order, from one thread at a time.
class UNDULA_API Ranks {
 public:
  /// Runs of bytes, a multiple of 4, that repeat at two strides, of which the first is the faster.
  struct Message {
    int peer;
    std::byte* start;
    std::int64_t bytes;
    std::array<std::int64_t, 2> counts{1, 1}, strides{};
  };
  enum class Reduction { sum, least, most };

  /// This process by itself.
  static std::shared_ptr<Ranks> alone();
  virtual ~Ranks() = default;

  int rank = 0, size = 1;
  int local_rank = 0, local_size = 1;  ///< On this host.

  /// Messages between two ranks arrive in their order. `wait` waits for all that were posted.
  virtual void post(std::span<const Message> sends, std::span<const Message> receives) = 0;
  virtual void wait() = 0;
  virtual void reduce(std::span<double> numbers, Reduction how) = 0;
  /// Whether messages may lie in the device's own memory.
  virtual bool reaches(const DeviceInfo& device) const { return device.backend == Backend::cpu; }
  /// Makes the others throw this as soon as they wait. The ranks are of no use afterwards.
  virtual void announce(const Error& /*failure*/) noexcept {}
  /// Ends all their processes.
  [[noreturn]] virtual void abort(int status) noexcept { std::_Exit(status); }

  double reduced(double number, Reduction how) {
    reduce({&number, 1}, how);
    return number;
  }
  bool any(bool holds) { return reduced(holds ? 1 : 0, Reduction::most) > 0; }
  /// Whether all ranks give the same.
  bool agree(std::uint64_t own);
  /// Each rank's number.
  std::vector<std::int64_t> listed(std::int64_t own);
  /// Rank 0 gets everyone's numbers, and the others nothing.
  std::vector<std::vector<double>> gathered(std::vector<double> own);
  /// Runs the work. If it fails on any rank, it throws on all.
  void together(const std::function<void()>& work);

  /// For "auto", "cuda" and "opencl", the ranks of a host take its GPUs in turn.
  Device own_device(std::string_view id = "auto") const;
  /// For 0, its share of the host's cores.
  int own_threads(int wanted = 0) const;
};

}  // namespace undula
