#include <algorithm>
#include <cmath>

#include "channel/generator.hpp"
#include "channel/matrices.hpp"
#include "core/error.hpp"
#include "runtime/buffers.hpp"

namespace undula::channel {
namespace {

class TapGenerator final : public Generator {
 public:
  TapGenerator(const TappedDelayLine& line, const Profile& profile, const Draw& draw,
               std::span<const double> amplitudes, const Device& device, int threads)
      : Generator(draw, device, threads),
        specular_(std::sqrt(profile.specular)),
        scatter_(site, scatter_kernel()),
        tap_amplitudes_(device, 16),
        links_(tap_amplitudes_) {
    const int64_t paths = std::ssize(profile.clusters);
    shape = {draw.links, line.receivers, line.transmitters, paths};
    for (const Cluster& tap : profile.clusters) delays.push_back(tap.delay);
    std::vector<double> numbers(line.receivers * line.transmitters * paths);
    for (size_t i = 0; i < numbers.size(); ++i)
      numbers[i] = std::sqrt(profile.clusters[i % paths].power);
    tap_amplitudes_ = real_buffer(device, site.precision, numbers);
    numbers.assign(2 * draw.links, line.doppler);
    for (int64_t link = 0; link < draw.links; ++link)
      numbers[2 * link] = amplitudes.empty() ? 1 : amplitudes[link];
    links_ = real_buffer(device, site.precision, numbers);
    add_mixing(line.receive_correlation, line.receivers, line.transmitters * paths,
               "receive_correlation");
    add_mixing(line.transmit_correlation, line.transmitters, paths, "transmit_correlation");
    if (!mixings_.empty()) mix_.emplace(site, mix_kernel());
    if (specular_ > 0) add_specular_.emplace(site, specular_kernel(), runtime::TeamShape{8, 16});
  }

 private:
  struct Mixing {
    Buffer matrix;
    int64_t size, inner;
  };

  void add_mixing(const Matrix& correlation, int64_t size, int64_t inner, const char* name) {
    if (correlation.empty()) return;
    const Matrix root = square_root(correlation, size, name);
    const std::span parts(reinterpret_cast<const double*>(root.data()), 2 * root.size());
    mixings_.push_back({real_buffer(site.device, site.precision, parts), size, inner});
  }

  // Mixing goes back and forth between the gains and a scratch, so it takes a few times at once.
  void enqueue(DevicePointer times, int64_t count, DevicePointer gains, void* stream) override {
    const int64_t unit = complex_bytes(site.precision);
    const int64_t bytes = checked_product(shape) * unit;
    const int64_t most =
        mixings_.empty() ? count : std::clamp<int64_t>((32 << 20) / bytes, 1, count);
    const DevicePointer scratch = mixings_.empty() ? gains : grown(scratch_, most * bytes, stream);
    for (int64_t first = 0; first < count; first += most)
      enqueue_some(times + first * unit, std::min(most, count - first), gains + first * bytes,
                   scratch, stream);
  }

  void enqueue_some(DevicePointer times, int64_t count, DevicePointer gains, DevicePointer scratch,
                    void* stream) const {
    const int64_t rows = count * shape[0];
    const int64_t pairs = shape[1] * shape[2];
    const int64_t size = pairs * shape[3];
    const auto all = static_cast<double>(rows * size);
    std::array places{gains, scratch};
    if (mixings_.size() == 1) std::swap(places[0], places[1]);
    int64_t parts = ceil_div(size, kGainsPerItem);
    scatter_.launch(rows * parts, 60 * all,
                    {places[0], tap_amplitudes_.pointer(), links_.pointer(), times, shape[0], parts,
                     key_[0], key_[1], first_link_, size},
                    stream);
    for (const Mixing& mixing : mixings_) {
      mix_.value().launch(
          rows * size / mixing.inner, all * static_cast<double>(mixing.size),
          {places[1], places[0], mixing.matrix.pointer(), mixing.size, mixing.inner}, stream);
      std::swap(places[0], places[1]);
    }
    if (!add_specular_) return;
    parts = ceil_div(pairs, kGainsPerItem);
    add_specular_->launch(
        rows * parts, all,
        {gains, links_.pointer(), times, shape[0], parts, key_[0], key_[1], first_link_, pairs,
         shape[3], runtime::real_argument(site.precision, specular_)},
        stream);
  }

  double specular_;
  runtime::TeamFunction scatter_;
  std::optional<runtime::TeamFunction> mix_, add_specular_;
  Buffer tap_amplitudes_, links_;
  std::vector<Mixing> mixings_;
  std::optional<Buffer> scratch_;
};

}  // namespace

std::unique_ptr<Generator> tap_generator(const TappedDelayLine& line, const Draw& draw,
                                         std::span<const double> amplitudes, const Device& device,
                                         int threads) {
  const Profile profile = find_profile(line.profile, line.delay_spread);
  require(!profile.is_clustered, "{} is a clustered delay line, not a tapped one", line.profile);
  require(0 <= line.doppler && line.doppler < 1e9,
          "the Doppler shift must be from 0 to 1 GHz, not {}", line.doppler);
  require(std::min(line.receivers, line.transmitters) > 0 &&
              std::max(line.receivers, line.transmitters) <= 4096,
          "a link has {} x {} antennas; each end must have from 1 to 4096", line.receivers,
          line.transmitters);
  return std::make_unique<TapGenerator>(line, profile, draw, amplitudes, device, threads);
}

}  // namespace undula::channel
