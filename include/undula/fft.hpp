#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <undula/device.hpp>
#include <undula/precision.hpp>
#include <vector>

namespace undula::fft {

/// The forward transform has the negative sign in its exponent.
enum class Direction { forward, inverse };

/// Which direction is divided by the length, as in NumPy. `ortho` divides both by its square root.
enum class Norm { backward, ortho, forward, none };

/// How hard planning looks for the fastest plan. What the last two find is saved, and from then on
/// serves that effort and lesser ones.
enum class Effort {
  estimate,    ///< Goes by the cost model.
  measure,     ///< Times the likely plans, on memory of its own.
  exhaustive,  ///< Times many more.
};

inline constexpr int kMaxRank = 64;
inline constexpr std::int64_t kMaxLength = std::int64_t{1} << 31;  ///< Of one transformed axis.

/// A complex transform of an array. Axes that are not transformed form the batch.
struct Transform {
  std::vector<std::int64_t> shape;
  /// Negative ones count from the end. All of them, if this is left out.
  std::optional<std::vector<int>> axes{};
  Precision precision = Precision::float32;
  Direction direction = Direction::forward;
  Norm norm = Norm::backward;
  /// Whether the output overwrites the input. Otherwise the input is never changed.
  bool in_place = false;
  /// In complex numbers, one for each axis, and may be negative. Row-major if left empty.
  std::vector<std::int64_t> input_strides{};
  std::vector<std::int64_t> output_strides{};
};

struct Options {
  Effort effort = Effort::estimate;
  /// The most CPU threads to use. 0 means OpenMP's default, which is one for each core.
  int threads = 0;
};

/// A transform made ready for a device. It gives the same bits on every run. Any number of threads
/// may use one plan, or its copies, at once.
class UNDULA_API Plan {
 public:
  explicit Plan(const Transform& transform, const Device& device = Device(),
                const Options& options = {});

  /// Enqueues the transform of arrays on the plan's device. Each pointer is to the element whose
  /// indices are all zero, and on a GPU must be a multiple of that element's size. The plan must
  /// outlive the work.
  void execute(DevicePointer input, DevicePointer output, const Stream& stream = {}) const;

  /// Transforms arrays in the host's memory, on whichever device, and waits for the result. Each
  /// span starts at its array's lowest address.
  void execute(std::span<const std::complex<float>> input,
               std::span<std::complex<float>> output) const;
  void execute(std::span<const std::complex<double>> input,
               std::span<std::complex<double>> output) const;

  const Device& device() const;
  /// The device memory that the plan holds for intermediate results.
  std::int64_t workspace_bytes() const;
  /// The plan as a tree, one line a node.
  std::string describe() const;
  /// The code that was generated for it.
  std::string source() const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

}  // namespace undula::fft
