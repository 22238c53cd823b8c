#pragma once

#include <mutex>
#include <undula/fading.hpp>

#include "channel/math/kernels.hpp"
#include "channel/profiles.hpp"
#include "runtime/team_function.hpp"

namespace undula::channel {

// Makes gains as [time][link][receive antenna][transmit antenna][path].
class Generator {
 public:
  Generator(const Draw& draw, const Device& device, int threads);
  virtual ~Generator() = default;
  Generator(const Generator&) = delete;
  Generator& operator=(const Generator&) = delete;

  void generate(std::span<const double> times, DevicePointer gains, void* stream);

  const runtime::Site site;
  std::array<std::int64_t, 4> shape{};
  std::vector<double> delays;  // [path], or [link][path].

 protected:
  // `times` has two reals for each.
  virtual void enqueue(DevicePointer times, std::int64_t count, DevicePointer gains,
                       void* stream) = 0;
  // Room that is at least so large. Work on the stream may still be using what it replaces.
  DevicePointer grown(std::optional<Buffer>& buffer, std::int64_t bytes, void* stream) const;

  std::int64_t first_link_;
  std::array<std::int64_t, 2> key_;

 private:
  std::mutex mutex_;
  std::unique_ptr<runtime::Turnstile> turnstile_;
  std::optional<Buffer> times_;
};

// `amplitudes` is empty, or has one for each link.
std::unique_ptr<Generator> tap_generator(const TappedDelayLine& line, const Draw& draw,
                                         std::span<const double> amplitudes, const Device& device,
                                         int threads);

struct RayLink {
  std::int64_t profile;
  std::int64_t stream;  // Links with the same one have the same rays, but for their phases.
  EndRecord terminal, station;
  double amplitude = 1, specular_turns = 0;
};

struct RayScene {
  std::vector<Profile> profiles;
  std::vector<RayLink> links;
  AntennaArray terminal, station;
  bool is_uplink = false;
};

std::unique_ptr<Generator> ray_generator(const RayScene& scene, const Draw& draw,
                                         const Device& device, int threads);

}  // namespace undula::channel
