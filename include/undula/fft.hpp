#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <undula/device.hpp>
#include <undula/transform.hpp>

namespace undula::fft {

/// How hard planning looks for the fastest plan. What the last two find is saved, and from then on
/// serves that effort and lesser ones.
enum class Effort {
  estimate,    ///< Goes by the cost model.
  measure,     ///< Times the likely plans, on memory of its own.
  exhaustive,  ///< Times many more.
};

struct Options {
  Effort effort = Effort::estimate;
  /// The most CPU threads to use. 0 means OpenMP's default, which is one for each core.
  int threads = 0;
  /// Whether every execution on device arrays brings its own workspace, so the plan holds none.
  bool callers_workspace = false;
  /// From Plan::choices(). They take the place of a search, unless they do not suit the transform.
  std::string choices{};
};

/// The other arrays of one execution, on the plan's device.
struct Extras {
  DevicePointer input_multiplier{}, output_multiplier{}, spectrum{};
  /// At least Plan::workspace_bytes(), at a multiple of 256 bytes, and in no other use meanwhile.
  DevicePointer workspace{};
};

/// Contiguous memory on the host that holds an array, from its lowest address on. Any container of
/// numbers converts to it, and so do bytes.
template <class Byte>
struct HostArray {
  HostArray() = default;
  template <std::ranges::contiguous_range Range>
  HostArray(Range&& range) {  // NOLINT(bugprone-forwarding-reference-overload)
    using Number = std::ranges::range_value_t<Range>;
    bytes = {reinterpret_cast<Byte*>(std::ranges::data(range)),
             std::ranges::size(range) * sizeof(Number)};
    if constexpr (std::is_arithmetic_v<Number>) {
      real_bytes = sizeof(Number);
    } else if constexpr (requires { typename Number::value_type; }) {
      real_bytes = sizeof(typename Number::value_type);
    }
  }

  HostArray<const std::byte> as_input() const {
    HostArray<const std::byte> input(bytes);
    input.real_bytes = real_bytes;
    return input;
  }

  std::span<Byte> bytes;
  int real_bytes = 0;  ///< Of one real number, or 0 where the type does not tell.
};
using HostInput = HostArray<const std::byte>;
using HostOutput = HostArray<std::byte>;

struct HostExtras {
  HostInput input_multiplier{}, output_multiplier{}, spectrum{};
};

/// A transform made ready for a device. It gives the same bits on every run. Any number of threads
/// may use one plan, or its copies, at once.
class UNDULA_API Plan {
 public:
  explicit Plan(const Transform& transform, const Device& device = Device(),
                const Options& options = {});

  /// Enqueues the transform of arrays on the plan's device, without allocating or waiting. Each
  /// pointer is to the element whose indices are all zero. The first call on a GPU with a pointer
  /// that is not a multiple of two real numbers compiles kernels for such pointers.
  void execute(DevicePointer input, DevicePointer output, const Stream& stream = {},
               const Extras& extras = {}) const;

  /// Transforms arrays in the host's memory, on whichever device, and waits for the result. A GPU
  /// takes a large batch in chunks, so the batch may be larger than its memory.
  void execute(HostInput input, HostOutput output, const HostExtras& extras = {}) const;

  const Device& device() const;
  /// The device memory that an execution needs for intermediate results.
  std::int64_t workspace_bytes() const;
  /// The plan as a tree, one line a node.
  std::string describe() const;
  /// What planning chose, as a line of text with a version.
  std::string choices() const;
  /// The code that was generated for it.
  std::string source() const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

/// Complex transforms of many lengths, which lie one after another in one array.
struct RaggedTransform {
  /// Transform i is elements offsets[i] up to offsets[i + 1]. Any of them may be empty.
  std::vector<std::int64_t> offsets;
  Precision precision = Precision::float32;
  Direction direction = Direction::forward;
  Norm norm = Norm::backward;
};

/// Plans with the same set of lengths share their kernels, however many transforms they have.
class UNDULA_API RaggedPlan {
 public:
  explicit RaggedPlan(const RaggedTransform& transform, const Device& device = Device(),
                      int threads = 0);

  /// As for Plan. The output may be the input, and on a GPU both are at multiples of an element.
  void execute(DevicePointer input, DevicePointer output, const Stream& stream = {}) const;
  void execute(HostInput input, HostOutput output) const;

  const Device& device() const;
  std::string describe() const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

}  // namespace undula::fft
