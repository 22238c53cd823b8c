#include "channel/normalizer.hpp"

#include <fmt/format.h>

#include <cmath>

#include "channel/math/kernels.hpp"
#include "core/error.hpp"
#include "core/integers.hpp"

namespace undula::channel {
namespace {

constexpr int64_t kPart = 8192;

std::array<int64_t, 4> folded(std::span<const int64_t> shape, std::span<const int> axes) {
  const int rank = static_cast<int>(shape.size());
  std::vector<bool> is_averaged(rank);
  for (const int axis : axes) {
    require(-rank <= axis && axis < rank, "cannot normalise over axis {} of {}", axis, rank);
    is_averaged[(axis + rank) % rank] = true;
  }
  std::array<int64_t, 4> sizes{1, 1, 1, 2};
  int next = 3;
  for (int axis = rank - 1; axis >= 0; --axis) {
    if (shape[axis] == 1) continue;
    if (is_averaged[axis] != (next % 2 == 1)) --next;
    require(
        next >= 0 && is_averaged.back(),
        "cannot normalise over axes {}: they must include the last, and lie in at most two runs",
        fmt::join(axes, ", "));
    sizes[next] *= shape[axis];
  }
  return sizes;
}

runtime::TeamShape shape_for(int64_t run) {
  return run >= 2048 ? runtime::TeamShape{128, 1} : runtime::TeamShape{32, 4};
}

}  // namespace

Normalizer::Normalizer(const runtime::Site& site, std::span<const int64_t> shape,
                       std::span<const int> axes)
    : precision_(site.precision),
      sizes_(folded(shape, axes)),
      parts_per_run_(ceil_div(sizes_[3], kPart)),
      items_(sizes_[0] * sizes_[1] * sizes_[2] * parts_per_run_),
      norms_(site, norms_kernel(), shape_for(sizes_[3])),
      divide_(site, normalize_kernel(), shape_for(sizes_[3])),
      workspace_(site.device, items_ * real_bytes(precision_)) {}

void Normalizer::run(DevicePointer values, void* stream) const {
  const double effort = static_cast<double>(checked_product(sizes_));
  const auto root_count = runtime::real_argument(precision_, std::sqrt(sizes_[1] * sizes_[3] / 2));
  workspace_.use(stream, [&](DevicePointer norms) {
    norms_.launch(items_, effort,
                  {norms, values, sizes_[1], sizes_[2], sizes_[3], kPart, parts_per_run_}, stream);
    divide_.launch(
        items_, effort,
        {values, norms, sizes_[1], sizes_[2], sizes_[3], kPart, parts_per_run_, root_count},
        stream);
  });
}

}  // namespace undula::channel
