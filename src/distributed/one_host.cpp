#include "distributed/one_host.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "core/integers.hpp"

namespace undula::distributed {
namespace {

// Freeing one of MPI's windows is collective, which a destructor cannot be. A file without a name
// goes with its last user. Null on all ranks if one cannot see it, as from another container.
std::shared_ptr<void> common_memory(Ranks& ranks, int64_t bytes) {
  const auto closing = [](int file) {
    return std::shared_ptr<void>(nullptr, [file](void*) { close(file); });
  };
  const int made = ranks.rank == 0 ? memfd_create("undula", MFD_CLOEXEC) : -1;
  const auto keeps_made = closing(made);
  struct stat status{};
  const bool is_made = made >= 0 && ftruncate(made, bytes) == 0 && fstat(made, &status) == 0;
  const int64_t process = ranks.listed(getpid())[0];
  const std::string path =
      fmt::format("/proc/{}/fd/{}", process, ranks.listed(is_made ? made : -1)[0]);
  const bool is_seen = ranks.rank == 0 || stat(path.c_str(), &status) == 0;
  if (!ranks.agree(is_seen ? status.st_ino ^ status.st_dev << 32 : 0)) return nullptr;
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  const auto keeps_file = closing(file);
  void* const start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  std::shared_ptr<void> memory;
  if (start != MAP_FAILED) memory = {start, [bytes](void* own) { munmap(own, bytes); }};
  return ranks.any(!memory) ? nullptr : memory;
}

// If the output has to be fetched anyway, an axis of the first pass is transformed on that way.
std::vector<Stage> ending_in_output(const Transform& transform, const Route& route) {
  std::vector<Stage> stages = route.stages;
  if (stages.back().out == route.output) return stages;
  std::vector<int>& first = stages.front().axes;
  const auto late = std::ranges::find_if(first, [&](int axis) {
    return first.size() > 1 && is_whole(route.output, route.shape, axis) &&
           (transform.kind == fft::Kind::complex || axis + 1 < std::ssize(route.shape));
  });
  Stage last{{}, route.output, route.output};
  if (late != first.end()) {
    last.axes = {*late};
    first.erase(late);
  }
  stages.push_back(std::move(last));
  return stages;
}

// Odd numbers of pairs of cache lines, so that columns spread over the sets of a cache.
Sizes padded_strides(const Sizes& shape, int element_bytes) {
  const int64_t pair = 128 / element_bytes;
  Sizes strides(shape.size(), 1);
  for (size_t d = shape.size() - 1; d > 0; --d) {
    const int64_t least = strides[d] * shape[d];
    strides[d - 1] = least < 16 * pair ? least : (ceil_div(least, pair) | 1) * pair;
  }
  return strides;
}

}  // namespace

std::optional<OnOneHost> OnOneHost::make(const Transform& transform, const Route& route,
                                         Ranks& ranks, const Device& device,
                                         const fft::Options& options) {
  const bool is_back = transform.kind == fft::Kind::complex_to_real;
  if (ranks.any(device.info().backend != Backend::cpu || ranks.local_size != ranks.size) ||
      route.is_folded || route.stages.size() < 2 || route.stages.front().in != route.input ||
      (is_back && route.stages.back().out != route.output))
    return std::nullopt;
  const int unit = complex_bytes(transform.precision);
  Sizes shape = route.shape;
  if (transform.kind != fft::Kind::complex) shape.back() = shape.back() / 2 + 1;
  const Sizes strides = padded_strides(shape, unit);
  const int64_t bytes = shape[0] * strides[0] * unit;
  OnOneHost made;
  made.memory_ = common_memory(ranks, bytes);
  if (!made.memory_) return std::nullopt;
  made.stages = ending_in_output(transform, route);
  made.held_bytes = bytes / ranks.size;
  for (const Stage& stage : made.stages) {
    const Box& in = stage.in[ranks.rank];
    const Box& out = stage.out[ranks.rank];
    const bool is_first = made.passes_.empty();
    const bool is_last = &stage == &made.stages.back();
    const auto place = [&](const Box& box) {
      return DevicePointer(
          made.memory_.get(),
          unit * std::inner_product(strides.begin(), strides.end(), box.low.begin(), int64_t{0}));
    };
    Pass& pass = made.passes_.emplace_back(Pass{{}, place(in), place(out)});
    if (count_of(out) == 0) continue;
    fft::Transform own = stage.transform_of(transform, in, out);
    own.in_place = !is_first && !is_last;
    if (!is_first) own.input.strides = strides;
    if (!is_last) own.output.strides = strides;
    made.held_bytes += pass.plan.emplace(own, device, options).workspace_bytes();
  }
  return made;
}

void OnOneHost::execute(DevicePointer input, DevicePointer output, Ranks& ranks) const {
  for (const Pass& pass : passes_) {
    const bool is_first = &pass == &passes_.front();
    if (!is_first) ranks.any(false);
    if (pass.plan)
      pass.plan->execute(is_first ? input : pass.in, &pass == &passes_.back() ? output : pass.out);
  }
}

}  // namespace undula::distributed
