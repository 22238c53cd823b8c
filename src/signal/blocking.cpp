#include "signal/blocking.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/error.hpp"
#include "core/integers.hpp"

namespace undula::signal {
namespace {

// The points of a full convolution that are kept.
struct Kept {
  int64_t first, count;
};

Kept kept_of(Mode mode, int64_t n, int64_t m) {
  if (mode == Mode::full) return {0, n + m - 1};
  if (mode == Mode::valid) return {std::min(n, m) - 1, std::abs(n - m) + 1};
  return {mode == Mode::same ? (m - 1) / 2 : m - 1, n};
}

std::vector<bool> convolved_axes(const Convolution& convolution) {
  const Sizes& n = convolution.signal.shape;
  const Sizes& m = convolution.kernel.shape;
  const int rank = static_cast<int>(n.size());
  require(n.size() == m.size(), "the signal has {} dimensions and the kernel {}", rank, m.size());
  std::vector<bool> is_convolved(rank, !convolution.axes);
  for (const int axis : convolution.axes.value_or(std::vector<int>())) {
    require(-rank <= axis && axis < rank, "axis {} is out of range for arrays of {} dimensions",
            axis, rank);
    require(!is_convolved[(axis + rank) % rank], "axis {} is given twice", (axis + rank) % rank);
    is_convolved[(axis + rank) % rank] = true;
  }
  bool is_longer = false;
  bool is_shorter = false;
  for (int d = 0; d < rank; ++d) {
    const bool has_both = n[d] > 1 && m[d] > 1;
    require(is_convolved[d] || !has_both || n[d] == m[d],
            "shapes ({}) and ({}) do not broadcast along axis {}", fmt::join(n, ", "),
            fmt::join(m, ", "), d);
    is_longer = is_longer || (has_both && n[d] > m[d]);
    is_shorter = is_shorter || (has_both && n[d] < m[d]);
  }
  require(convolution.mode != Mode::valid || !is_longer || !is_shorter,
          "in valid mode, one of the shapes ({}) and ({}) must be at least as large as the other "
          "along every axis",
          fmt::join(n, ", "), fmt::join(m, ", "));
  return is_convolved;
}

// By rising length. One block is enough where what wraps round is not kept.
std::vector<Cut> cuts_for(int64_t n, int64_t m, Kept kept) {
  constexpr std::array kOddParts{1, 3, 5, 9, 15, 25, 45, 75};
  const int64_t needed = std::max(kept.first + kept.count, n + m - 1 - kept.first);
  Sizes lengths;
  for (const int64_t odd : kOddParts) {
    // A block of few points is quick only as a power of two.
    for (int64_t length = odd == 1 ? 2 : 8 * odd; length < 2 * needed; length *= 2) {
      if (length > m && length <= fft::kMaxLength) lengths.push_back(length);
    }
  }
  lengths.push_back(
      std::min<int64_t>(fft::kMaxLength, std::bit_ceil(static_cast<uint64_t>(needed))));
  std::ranges::sort(lengths);
  std::vector<Cut> cuts;
  for (const int64_t length : lengths) {
    const int64_t step = length - m + 1;
    if (length >= needed) {
      cuts.push_back({length, kept.count, 0, kept.first, 1});
    } else if (step > 0) {
      cuts.push_back({length, step, kept.first - (m - 1), m - 1, ceil_div(kept.count, step)});
    }
  }
  require(!cuts.empty(), "a kernel of {} points is past the limit of {}", m, fft::kMaxLength);
  return cuts;
}

}  // namespace

Blocking::Blocking(const Convolution& convolution, const DeviceInfo& device, bool may_swap)
    : precision(convolution.precision),
      signal{checked(convolution.signal, precision, "the signal")},
      kernel{checked(convolution.kernel, precision, "the kernel")} {
  const std::vector<bool> is_convolved = convolved_axes(convolution);
  const size_t rank = is_convolved.size();
  std::vector<Kept> kept;
  for (size_t d = 0; d < rank; ++d) {
    const int64_t n = signal.samples.shape[d];
    const int64_t m = kernel.samples.shape[d];
    kept.push_back(is_convolved[d] ? kept_of(convolution.mode, n, m) : Kept{0, std::max(n, m)});
    result_shape.push_back(kept[d].count);
    if (!is_convolved[d] || !convolution.correlates) continue;
    kernel.offset += (m - 1) * kernel.samples.strides[d];
    kernel.samples.strides[d] *= -1;
  }
  kernel.conjugates = convolution.correlates && kernel.samples.is_complex;
  result_strides = runtime::row_major(result_shape);
  const auto convolved_size = [&](const Factor& factor) {
    int64_t size = 1;
    for (size_t d = 0; d < rank; ++d) size *= is_convolved[d] ? factor.samples.shape[d] : 1;
    return size;
  };
  is_swapped = may_swap && convolved_size(kernel) > convolved_size(signal);
  if (is_swapped) std::swap(signal, kernel);

  std::vector<std::vector<Cut>> choices;
  for (size_t d = 0; d < rank; ++d) {
    int64_t& n = signal.samples.shape[d];
    const int64_t m = kernel.samples.shape[d];
    if (is_convolved[d] && m > 1) {
      choices.push_back(cuts_for(n, m, kept[d]));
      continue;
    }
    if (n == 1) signal.samples.strides[d] = 0;
    n = std::max(n, m);
    choices.push_back({{.first = kept[d].first, .blocks = kept[d].count}});
  }
  choose(choices, device);
}

int64_t Blocking::transforms_along(size_t axis) const {
  return ceil_div(cuts[axis].blocks, paired == axis ? 2 : 1);
}

Sizes Blocking::kernel_counts() const {
  Sizes counts = kernel.samples.shape;
  for (size_t d = 0; d < cuts.size(); ++d) counts[d] = cuts[d].length > 1 ? 1 : counts[d];
  return counts;
}

Sizes Blocking::spectrum_shape() const {
  Sizes shape;
  for (const Cut& cut : cuts)
    shape.push_back(halved == shape.size() ? cut.length / 2 + 1 : cut.length);
  return shape;
}

int64_t Blocking::spectra_bytes() const {
  return checked_multiply(
      checked_multiply(checked_product(kernel_counts()), checked_product(spectrum_shape())),
      complex_bytes(precision));
}

// Separate rows are never paired: a strong one's rounding errors would swamp a weak one.
void Blocking::arrange_reals() {
  paired = halved = std::nullopt;
  for (size_t d = 0; d < cuts.size() && !is_complex(); ++d) {
    if (cuts[d].length == 1) continue;
    halved = d;
    const auto waste = [&](size_t axis) {
      return cuts[axis].blocks % 2 / static_cast<double>(cuts[axis].blocks);
    };
    if (cuts[d].blocks > 1 && (!paired || waste(d) < waste(*paired))) paired = d;
  }
  if (paired) halved.reset();
}

double Blocking::cost(const DeviceInfo& device) const {
  double points = 1;
  double transforms = 1;
  double kernels = 1;
  double factor = 1;
  double rank = 0;
  double last_length = 1;
  for (size_t d = 0; d < cuts.size(); ++d) {
    const auto length = static_cast<uint64_t>(cuts[d].length);
    points *= static_cast<double>(length);
    transforms *= static_cast<double>(transforms_along(d));
    kernels *= length > 1 ? 1 : static_cast<double>(kernel.samples.shape[d]);
    factor += 0.025 * std::log2(length >> std::countr_zero(length));
    rank += length > 1 ? 1 : 0;
    if (length > 1) last_length = static_cast<double>(length);
  }
  const double bytes = points * complex_bytes(precision);
  if (device.backend == Backend::cpu) {
    // Blocks go side by side in a vector's lanes while they fit the cache, and else one by one.
    const double lanes = static_cast<double>(device.vector_bytes) / real_bytes(precision);
    const auto cache = static_cast<double>(device.local_bytes_per_unit);
    const double alone = (halved ? 1.2 : 1.7) * (bytes > cache ? 1.5 : 1);
    const double together =
        4 * lanes * bytes > cache ? alone : std::ceil(transforms / lanes) * lanes / transforms;
    const double copying = (paired ? 2 : 1) * transforms * (1500 + 200 * points / last_length);
    return copying + factor * points * (std::log2(points) + 4 * rank) *
                         (2 * transforms * std::min(alone, together) + kernels * alone);
  }
  const auto on_chip = static_cast<double>(device.local_bytes_per_group);
  const double trips = bytes > 0.6 * on_chip
                           ? (halved ? 1.3 : 2.2) + 0.05 * std::log2(bytes / on_chip)
                           : 1 + 0.8 * bytes / on_chip;
  const double busy = std::max(transforms, bytes > on_chip ? 1.0 : device.units);
  return factor * trips * std::max(points, 64.0) * (2 * busy + kernels);
}

// Improves one axis at a time, from whole axes and from small blocks.
void Blocking::choose(const std::vector<std::vector<Cut>>& choices, const DeviceInfo& device) {
  std::vector<Cut> best;
  double least = INFINITY;
  for (const bool is_whole : {true, false}) {
    cuts.clear();
    for (const auto& own : choices) {
      const auto found = std::ranges::find_if(own, [&](const Cut& cut) {
        return cut.blocks == 1 || (!is_whole && cut.step > 2 * cut.skipped);
      });
      cuts.push_back(found == own.end() ? own.back() : *found);
    }
    arrange_reals();
    double now = cost(device);
    for (size_t turn = 0; turn < 3 * cuts.size(); ++turn) {
      const size_t d = turn % cuts.size();
      for (const Cut& cut : choices[d]) {
        const Cut before = std::exchange(cuts[d], cut);
        arrange_reals();
        const double then = cost(device);
        if (then >= now) cuts[d] = before;
        now = std::min(now, then);
      }
    }
    if (now < least) std::tie(best, least) = std::pair{cuts, now};
  }
  cuts = best;
  arrange_reals();
}

std::string Blocking::describe() const {
  std::string text;
  for (size_t d = 0; d < cuts.size(); ++d) {
    const Cut& cut = cuts[d];
    if (cut.length == 1) continue;
    text += cut.blocks == 1
                ? fmt::format("axis {}: padded to {}\n", d, cut.length)
                : fmt::format("axis {}: overlap-save in {} blocks of {}{}\n", d, cut.blocks,
                              cut.length, paired == d ? ", two at a time" : "");
  }
  return text;
}

}  // namespace undula::signal
