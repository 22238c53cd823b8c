#pragma once

#include <undula/radar.hpp>

#include "signal/arrays.hpp"

namespace undula::signal {

// Range and Doppler processing, through a complex cube [frame, channel, row, column] of its
// caller's.
class MapMaker {
 public:
  // With `keeps_cube`, the cube ends up with the spectra, from which no clutter has been taken.
  MapMaker(const RangeDoppler& map, const runtime::Site& site, bool keeps_cube);

  void run(DevicePointer samples, DevicePointer cube, DevicePointer result,
           const Stream& stream) const;

  std::int64_t frames() const { return samples_.shape[0]; }
  std::int64_t channels() const { return samples_.shape[1]; }
  std::int64_t rows() const { return rows_; }
  std::int64_t columns() const { return columns_; }
  std::int64_t range_size() const { return range_size_; }
  std::int64_t zero_row() const { return zero_row_; }
  // What is taken from a row, as a multiple of the zero row.
  std::complex<double> leak(std::int64_t row) const { return leaks_[row]; }
  std::int64_t cube_bytes() const;
  std::int64_t held_bytes() const;
  const Passage& passage() const { return *passage_; }
  const Noise& noise() const { return noise_; }

 private:
  void plan_transform(const RangeDoppler& map, const runtime::Site& site,
                      const std::vector<double>& doppler, const std::vector<double>& range);
  void find_leaks(const std::vector<double>& window);

  Precision precision_;
  Samples samples_;  // With all four axes.
  std::int64_t rows_, range_size_, columns_, zero_row_, summed_;
  fft::Result result_;
  std::vector<std::complex<double>> leaks_;
  Noise noise_;
  std::optional<Passage> passage_;
  std::optional<PulseCompressor> compressor_;
  std::optional<fft::Plan> transform_;
  std::optional<runtime::TeamFunction> combine_;
  std::optional<Buffer> window_, leaks_on_device_;
  std::int64_t compressed_at_ = 0;
};

}  // namespace undula::signal
