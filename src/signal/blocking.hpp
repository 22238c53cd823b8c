#pragma once

#include "signal/arrays.hpp"

// A linear convolution as circular ones over blocks.
namespace undula::signal {

// One of the two things that are convolved. Strides and the offset count elements.
struct Factor {
  Samples samples;
  std::int64_t offset = 0;
  bool conjugates = false;
};

// Block b has the signal's points first + b step + j, for j below `length`. From point `skipped`
// on, its circular convolution is `step` points of the result. An axis that is not convolved has
// blocks of one point.
struct Cut {
  std::int64_t length = 1, step = 1, first = 0, skipped = 0, blocks = 1;
};

struct Blocking {
  // With `may_swap`, the larger of the two becomes the signal.
  Blocking(const Convolution& convolution, const DeviceInfo& device, bool may_swap);

  Precision precision;
  Factor signal, kernel;
  bool is_swapped = false;
  Sizes result_shape, result_strides;
  std::vector<Cut> cuts;
  // Of real numbers, either neighbours along an axis go as the two parts of a complex block, or the
  // transform along an axis gives half a spectrum.
  std::optional<size_t> paired{}, halved{};

  bool is_complex() const { return signal.samples.is_complex || kernel.samples.is_complex; }
  std::int64_t transforms_along(size_t axis) const;
  // The spectra are [kernel][point], each with all the axes.
  Sizes kernel_counts() const;
  Sizes spectrum_shape() const;
  std::int64_t spectra_bytes() const;
  std::string describe() const;

 private:
  double cost(const DeviceInfo& device) const;
  void arrange_reals();
  void choose(const std::vector<std::vector<Cut>>& choices, const DeviceInfo& device);
};

}  // namespace undula::signal
