#pragma once

#include <undula/fft.hpp>
#include <undula/ranks.hpp>

/// Transforms of arrays that are spread over ranks.
namespace undula::distributed {

/// The indices from `low` up to but without `high`. A rank holds its box in row-major order.
struct Box {
  std::vector<std::int64_t> low, high;

  bool operator==(const Box&) const = default;
};

enum class Decomposition {
  automatic,  ///< Slabs, unless there are more ranks than planes.
  slabs,      ///< One axis is split at a time.
  pencils,    ///< Two are.
};

struct Transform {
  /// Of the whole array, of 1 to 3 axes. Where one side is real, its shape.
  std::vector<std::int64_t> shape;
  /// Complex, or for 2 or 3 axes real_to_complex or complex_to_real.
  fft::Kind kind = fft::Kind::complex;
  Precision precision = Precision::float32;
  fft::Direction direction = fft::Direction::forward;
  fft::Norm norm = fft::Norm::backward;
  /// This rank's. Together the boxes must hold each element once; any may be empty. By default the
  /// first axis is split evenly, or for pencils the first two.
  std::optional<Box> input{}, output{};
  /// Leaves the output split as the last pass had it, which saves an exchange.
  bool is_transposed = false;
  Decomposition decomposition = Decomposition::automatic;
};

class UNDULA_API Plan {
 public:
  Plan(const Transform& transform, std::shared_ptr<Ranks> ranks, const Device& device,
       const fft::Options& options = {});

  const Box& input_box() const;
  const Box& output_box() const;

  /// Follows the default stream's earlier work, and waits for the result. The input is not changed,
  /// and must not overlap the output.
  void execute(DevicePointer input, DevicePointer output) const;
  void execute(fft::HostInput input, fft::HostOutput output) const;

  const Device& device() const;
  Ranks& ranks() const;
  std::int64_t workspace_bytes() const;
  /// A line for each pass and each exchange, with this rank's messages and bytes.
  std::string describe() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace undula::distributed
