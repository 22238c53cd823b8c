#pragma once

#include "signal/blocking.hpp"

namespace undula::signal {

// Carries out a Blocking.
class Filter {
 public:
  virtual ~Filter() = default;

  virtual void transform_kernel(DevicePointer kernel, DevicePointer spectra,
                                void* stream) const = 0;
  virtual void apply(DevicePointer signal, DevicePointer spectra, DevicePointer result,
                     void* stream) const = 0;
  virtual std::int64_t workspace_bytes() const = 0;
};

// The passes of the transforms cut out the blocks as they load and store.
std::unique_ptr<Filter> fused_filter(const Blocking& blocking, const Device& device);
// Some blocks at a time are copied to the CPU's cache and transformed there.
std::unique_ptr<Filter> staged_filter(const Blocking& blocking, const runtime::Site& site);

inline std::unique_ptr<Filter> make_filter(const Blocking& blocking, const runtime::Site& site) {
  return site.is_cpu() ? staged_filter(blocking, site) : fused_filter(blocking, site.device);
}

}  // namespace undula::signal
