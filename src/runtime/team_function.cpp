#include "runtime/team_function.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/integers.hpp"
#include "runtime/cpu/threads.hpp"

namespace undula::runtime {

Site::Site(Device on, Precision precision, int threads, VectorFinder find)
    : device(std::move(on)),
      precision(precision),
      threads(threads > 0 ? threads : default_threads()),
      find(find) {
  if (precision == Precision::float64 && !device.info().has_float64)
    fail(ErrorKind::device, "{} has no float64", device.info().name);
}

TeamFunction::TeamFunction(const Site& site, const TeamKernel& kernel, TeamShape shape,
                           const KnownArguments& known)
    : shape_(shape), threads_(site.threads) {
  if (site.is_cpu()) {
    const VectorKernel found = site.find(kernel.name, site.precision);
    ensure(found.run != nullptr, "the build has made each kernel that the CPU needs");
    serial_ = found.run;
    shape_ = {found.lanes, 1};
    return;
  }
  const DeviceInfo& info = site.device.info();
  const TeamTraits traits{
      site.precision,       false,
      info.has_float64,     info.backend == Backend::cuda && site.precision == Precision::float32,
      info.has_bulk_copies, known};
  shape_.size = std::min(shape_.size, info.threads_per_group);
  shape_.teams = std::min(shape_.teams, info.threads_per_group / shape_.size);
  const auto make = [&] {
    codegen::Kernel built = kernel.build(traits, shape_);
    while (shape_.teams > 1 && built.shape.shared_bytes > info.local_bytes_per_group) {
      shape_.teams /= 2;
      built = kernel.build(traits, shape_);
    }
    return Driver::Kept{site.device.driver().compile(built), built.shape};
  };
  const Driver::Kept kept =
      kernel.variant.empty() || !known.empty()
          ? make()
          : site.device.driver().keep(fmt::format("{} {} {} {} {} {}", kernel.name, kernel.variant,
                                                  real_bytes(site.precision), shape_.size,
                                                  shape_.teams, shape_.resident_groups),
                                      make);
  compiled_ = kept.function;
  shape_.teams = kept.shape.threads / shape_.size;
}

void TeamFunction::launch(std::int64_t items, double effort,
                          std::initializer_list<Argument> arguments, void* stream) const {
  if (items == 0) return;
  require(items <= kCounts.high, "the work is too large for one call: split the batch");
  std::array<Argument, kMaxArguments> room;
  ensure(arguments.size() < room.size(), "a kernel has few arguments");
  const auto* const scalars = std::ranges::find_if(
      arguments, [](const Argument& one) { return !std::holds_alternative<DevicePointer>(one); });
  Argument* next = std::copy(arguments.begin(), scalars, room.begin());
  *next++ = items;
  const std::span all(room.begin(), std::copy(scalars, arguments.end(), next));
  if (compiled_) return compiled_->launch(ceil_div(items, shape_.teams), all, stream);
  constexpr double kEffortPerThread = 2e5;
  const int threads = static_cast<int>(std::clamp<double>(effort / kEffortPerThread, 1, threads_));
  deal_out(items, threads, threads_,
           [&](int64_t first, int64_t end, int /*thread*/) { serial_(all, first, end); });
}

}  // namespace undula::runtime
