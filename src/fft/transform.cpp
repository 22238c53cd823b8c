#include "fft/transform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "runtime/cpu/threads.hpp"

namespace undula::fft {
namespace {

constexpr int kMostThreads = 1024;

std::vector<Dimension> dimensions_of(const Transform& transform) {
  const auto& shape = transform.shape;
  const int rank = static_cast<int>(shape.size());
  require(rank <= kMaxRank, "an array of {} dimensions is past the limit of {}", rank, kMaxRank);
  std::vector<Dimension> dimensions;
  for (const int64_t size : shape) {
    require(size >= 0, "shape ({}) has a negative size", fmt::join(shape, ", "));
    require(size > 0, "the array is empty: its shape is ({})", fmt::join(shape, ", "));
    dimensions.push_back({size, !transform.axes});
  }
  for (const int axis : transform.axes.value_or(std::vector<int>())) {
    require(-rank <= axis && axis < rank, "axis {} is out of range for an array of {} dimension{}",
            axis, rank, rank == 1 ? "" : "s");
    Dimension& dimension = dimensions[(axis + rank) % rank];
    require(!dimension.transformed, "axis {} is given twice", (axis + rank) % rank);
    dimension.transformed = true;
  }
  for (const auto& [size, transformed] : dimensions) {
    require(!transformed || size <= kMaxLength, "a length of {} is past the limit of {}", size,
            kMaxLength);
  }
  return dimensions;
}

void set_strides(Port& port, const std::vector<int64_t>& strides, std::string_view name) {
  if (strides.empty()) return;
  auto& steps = port.address.steps;
  require(strides.size() == steps.size(), "there are {} {} strides for {} dimensions",
          strides.size(), name, steps.size());
  for (size_t d = 0; d < steps.size(); ++d) steps[d] = checked_multiply(strides[d], 2);
}

// Each stride must step over everything that the smaller ones reach.
bool overlaps_itself(const Problem& problem, const Port& port) {
  std::vector<std::pair<int64_t, int64_t>> dimensions;
  for (size_t d = 0; d < problem.rank(); ++d) {
    dimensions.emplace_back(port.pitch(d), problem.dimensions[d].size);
  }
  std::sort(dimensions.begin(), dimensions.end());
  int64_t reach = 0;
  for (const auto& [pitch, size] : dimensions) {
    if (pitch <= reach) return true;
    reach += pitch * (size - 1);
  }
  return false;
}

double scale_of(const Transform& transform, int64_t length) {
  const Norm divided = transform.direction == Direction::forward ? Norm::forward : Norm::backward;
  if (transform.norm == Norm::ortho) return static_cast<double>(1 / std::sqrt(1.0L * length));
  return transform.norm == divided ? 1 / static_cast<double>(length) : 1;
}

}  // namespace

Problem problem_for(const Transform& transform, const DeviceInfo& device, int threads) {
  auto dimensions = dimensions_of(transform);
  // Every solver may work in sizes up to 64 times the data without further checks.
  checked_multiply(checked_product(transform.shape),
                   int64_t{64} * complex_bytes(transform.precision));
  require(0 <= threads && threads <= kMostThreads, "threads must be from 0 to {}, not {}",
          kMostThreads, threads);
  if (transform.precision == Precision::float64 && !device.has_float64) {
    fail(ErrorKind::device, "{} ({}) has no double precision", device.id, device.name);
  }
  Problem problem = dense_problem(transform.precision, std::move(dimensions));
  set_strides(problem.in, transform.input_strides, "input");
  set_strides(problem.out, transform.output_strides, "output");
  for (const Port* port : {&problem.in, &problem.out}) {
    const Extent reach = extent(problem, *port);
    checked_multiply(checked_add(checked_multiply(reach.low, -1), reach.high), 64);
  }
  problem.backward = transform.direction == Direction::inverse;
  problem.in_place = transform.in_place;
  problem.out.factors.scale = scale_of(transform, problem.length());
  if (device.backend == Backend::cpu) {
    problem.threads = threads > 0 ? threads : runtime::default_threads();
  }
  problem = normalized(std::move(problem));
  require(!problem.in_place || problem.in.address == problem.out.address,
          "a transform in place needs the same strides for its input and its output");
  require(!overlaps_itself(problem, problem.out), "output strides ({}) make elements overlap",
          fmt::join(transform.output_strides, ", "));
  const Extent reach = extent(problem, problem.out);
  if (problem.bytes() > device.memory_bytes && device.backend != Backend::cpu) {
    fail(ErrorKind::out_of_memory, "an array of {} MiB does not fit {}, which has {} MiB",
         (reach.high - reach.low) * real_bytes(problem.precision) >> 20, device.id,
         device.memory_bytes >> 20);
  }
  return problem;
}

}  // namespace undula::fft
