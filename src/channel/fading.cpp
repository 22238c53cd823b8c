#include "channel/antennas.hpp"
#include "channel/draws.hpp"
#include "channel/generator.hpp"
#include "channel/matrices.hpp"
#include "core/error.hpp"
#include "core/integers.hpp"
#include "runtime/visit.hpp"

namespace undula::channel {
namespace {

Draw checked(const Draw& draw) {
  require(0 <= draw.links && draw.links < 1 << 28, "there must be from 0 to 2^28 - 1 links, not {}",
          draw.links);
  require(0 <= draw.first_link && draw.first_link <= (int64_t{1} << 32) - draw.links,
          "links are numbered from 0 to 2^32 - 1, and these start at {}", draw.first_link);
  return draw;
}

// Table B.2.3.1-1, whose exponents for 2 and 4 antennas follow this rule.
Matrix falling_correlation(double far_ends, int64_t size) {
  if (far_ends == 0 || size < 2 || size > 4096) return {};
  Matrix matrix;
  for (int64_t i = 0; i < size * size; ++i) {
    const int64_t apart = i / size - i % size;
    matrix.emplace_back(std::pow(
        far_ends, std::pow(static_cast<double>(apart) / static_cast<double>(size - 1), 2)));
  }
  return matrix;
}

runtime::Extent extent_of(const Generator& generator, size_t times) {
  return runtime::Extent::dense(
      "the gains", generator.site.precision, true,
      checked_multiply(static_cast<int64_t>(times), checked_product(generator.shape)));
}

}  // namespace

void correlate(TappedDelayLine& line, std::string_view level) {
  require(level == "low" || level == "medium" || level == "high",
          "the correlation must be low, medium or high, not \"{}\"", level);
  line.receive_correlation = falling_correlation(level == "low" ? 0 : 0.9, line.receivers);
  line.transmit_correlation = falling_correlation(level == "low"      ? 0
                                                  : level == "medium" ? 0.3
                                                                      : 0.9,
                                                  line.transmitters);
}

Fading::Fading(const TappedDelayLine& line, const Draw& draw, const Device& device, int threads)
    : generator_(tap_generator(line, checked(draw), {}, device, threads)) {}

Fading::Fading(const ClusteredDelayLine& line, const Draw& draw, const Device& device,
               int threads) {
  RayScene scene{{find_profile(line.profile, line.delay_spread)},
                 {},
                 line.terminal,
                 line.station,
                 line.is_uplink};
  require(scene.profiles[0].is_clustered, "{} is a tapped delay line, not a clustered one",
          line.profile);
  require(0 < line.carrier && line.carrier < 1e15,
          "the carrier must be a positive frequency, not {}", line.carrier);
  check_array(line.station, "station");
  check_array(line.terminal, "terminal");
  scene.links.reserve(checked(draw).links);
  for (int64_t link = draw.first_link; link < draw.first_link + draw.links; ++link) {
    Draws draws(draw.seed, Purpose::heading, link);
    const double heading = draws.angle();
    auto velocity = line.velocity.value_or(
        std::array{line.speed * std::cos(heading), line.speed * std::sin(heading), 0.0});
    for (double& part : velocity) {
      require(std::abs(part) < kLightSpeed, "a terminal cannot move at {} m/s", part);
      part *= line.carrier / kLightSpeed;
    }
    scene.links.push_back(
        {0, link, end_of(line.terminal, velocity), end_of(line.station), 1, draws.uniform()});
  }
  generator_ = ray_generator(scene, draw, device, threads);
}

std::array<int64_t, 4> Fading::shape() const { return generator_->shape; }
const std::vector<double>& Fading::delays() const { return generator_->delays; }
const Device& Fading::device() const { return generator_->site.device; }

void Fading::generate(std::span<const double> times, DevicePointer gains,
                      const Stream& stream) const {
  check_pointer(device(), extent_of(*generator_, times.size()), gains);
  generator_->generate(times, gains, stream.native());
}

void Fading::generate(std::span<const double> times, HostOutput gains) const {
  runtime::Visit visit(device());
  generate(times, visit.output(extent_of(*generator_, times.size()), gains));
  visit.finish();
}

}  // namespace undula::channel
