#include <algorithm>
#include <cstring>

#include "core/elements.hpp"
#include "core/integers.hpp"
#include "runtime/cpu/host_driver.hpp"
#include "runtime/cpu/threads.hpp"
#include "runtime/workspace.hpp"
#include "signal/filter.hpp"

namespace undula::signal {
namespace {

using runtime::host_address;
using Corner = std::array<int64_t, fft::kMaxRank>;

// A box of points in an array and in a block. Places and strides count real numbers.
struct Box {
  int rank = 0;
  int64_t outside = 0, inside = 0;
  Corner sizes, outer_strides, inner_strides;
  bool is_empty = false, fills_block = true;

  // Calls visit(outside, inside, count, outer step, inner step) for each run along the last axis.
  template <class Visit>
  void each_run(const Visit& visit, int axis = 0, int64_t out = 0, int64_t in = 0) const {
    if (is_empty) return;
    if (rank == 0) return visit(outside, inside, 1, 0, 0);
    if (axis + 1 == rank)
      return visit(outside + out, inside + in, sizes[axis], outer_strides[axis],
                   inner_strides[axis]);
    for (int64_t i = 0; i < sizes[axis]; ++i)
      each_run(visit, axis + 1, out + i * outer_strides[axis], in + i * inner_strides[axis]);
  }
};

template <class T>
void copy_run(T* to, int64_t to_step, const T* from, int64_t from_step, int64_t count, int parts,
              T sign = 1) {
  if (to_step == parts && from_step == parts && sign == 1)
    return static_cast<void>(std::memcpy(to, from, count * parts * sizeof(T)));
  for (int64_t i = 0; i < count; ++i) {
    to[i * to_step] = from[i * from_step];
    if (parts == 2) to[i * to_step + 1] = sign * from[i * from_step + 1];
  }
}

template <class T>
class StagedFilter final : public Filter {
 public:
  StagedFilter(const Blocking& blocking, const runtime::Site& site)
      : b_(blocking), rank_(blocking.cuts.size()), kernel_counts_(blocking.kernel_counts()) {
    for (size_t d = 0; d < rank_; ++d) {
      lengths_.push_back(b_.cuts[d].length);
      counts_.push_back(b_.transforms_along(d));
    }
    transforms_ = checked_product(counts_);
    kernels_ = checked_product(kernel_counts_);
    points_ = checked_product(lengths_);
    spectrum_reals_ = 2 * checked_product(b_.spectrum_shape());
    // Rows a power of two apart would share the cache's sets.
    const auto pitch_for = [](int64_t reals) {
      return round_up(reals, 16) | (reals < 256 ? 0 : 16);
    };
    part_ = pitch_for(points_);
    pitch_ = b_.paired ? 2 * part_ + 16 : pitch_for(points_ * (b_.halved ? 1 : 2));
    plan_kernels(site);
    plan_chunks(site);
  }

  void transform_kernel(DevicePointer kernel, DevicePointer spectra,
                        void* /*stream*/) const override {
    Corner position;
    for (int64_t k = 0; k < kernels_; ++k) {
      T* const block = host_address<T>(spectra) + k * spectrum_reals_;
      std::fill_n(block, spectrum_reals_, 0);
      unravel(k, kernel_counts_, position);
      gather(block, box_at(b_.kernel, position, kernel_strides_), b_.kernel, kernel);
    }
    kernel_plan_->execute(spectra, spectra);
  }

  void apply(DevicePointer signal, DevicePointer spectra, DevicePointer result,
             void* /*stream*/) const override {
    workspace_->use(nullptr, [&](DevicePointer memory) {
      runtime::share_out(ceil_div(transforms_, per_chunk_), threads_, threads_,
                         [&](int64_t first, int64_t end, int thread) {
                           for (int64_t chunk = first; chunk < end; ++chunk)
                             filter_chunk(chunk * per_chunk_, signal, spectra, result,
                                          memory + thread * thread_bytes_);
                         });
    });
  }

  int64_t workspace_bytes() const override {
    return threads_ * (thread_bytes_ + plan_->workspace_bytes()) + kernel_plan_->workspace_bytes();
  }

 private:
  // Of `count` blocks, each with these strides.
  fft::Transform transform_of(int64_t count) const {
    fft::Transform transform{.shape = {count},
                             .axes = std::vector<int>(),
                             .precision = b_.precision,
                             .in_place = true,
                             .kind = b_.halved ? fft::Kind::real_to_complex : fft::Kind::complex};
    for (const int64_t length : lengths_) {
      if (length > 1) transform.axes->push_back(static_cast<int>(transform.shape.size()));
      transform.shape.push_back(length);
    }
    return transform;
  }

  static Sizes after(int64_t first, Sizes others) {
    others.insert(others.begin(), first);
    return others;
  }

  void plan_kernels(const runtime::Site& site) {
    fft::Transform transform = transform_of(kernels_);
    const Sizes strides = runtime::row_major(b_.spectrum_shape());
    for (size_t d = 0; d < rank_; ++d)
      kernel_strides_.push_back(b_.halved == d ? 1 : 2 * strides[d]);
    transform.output.strides = after(spectrum_reals_ / 2, strides);
    transform.input.strides =
        b_.halved ? after(spectrum_reals_, kernel_strides_) : transform.output.strides;
    kernel_plan_.emplace(transform, site.device, fft::Options{.threads = site.threads});
  }

  void plan_chunks(const runtime::Site& site) {
    constexpr int64_t kLeastBytesForThreads = 256 << 10;
    const DeviceInfo& device = site.device.info();
    const int64_t lanes = device.vector_bytes / sizeof(T);
    const int64_t bytes = pitch_ * sizeof(T);
    const int64_t fitting = std::max<int64_t>(1, device.local_bytes_per_unit / 3 / bytes);
    per_chunk_ = std::min(
        transforms_, fitting < lanes ? fitting : lanes * std::max<int64_t>(1, fitting / lanes / 8));
    const int64_t chunks = ceil_div(transforms_, per_chunk_);
    if (fitting < lanes) per_chunk_ = ceil_div(transforms_, chunks);
    // Few large blocks are each shared among the threads.
    const bool shares_blocks =
        per_chunk_ == 1 && chunks < 4 * site.threads && bytes > device.local_bytes_per_unit;
    threads_ =
        shares_blocks
            ? 1
            : static_cast<int>(std::clamp<int64_t>(
                  std::min(chunks, transforms_ * bytes / kLeastBytesForThreads), 1, site.threads));

    fft::Transform transform = transform_of(per_chunk_);
    const int unit = b_.is_complex() || (!b_.paired && !b_.halved) ? 2 : 1;
    block_strides_ = runtime::row_major(lengths_);
    transform.input.strides = after(pitch_ / unit, block_strides_);
    for (int64_t& stride : block_strides_) stride *= unit;
    if (b_.paired) transform.input.imaginary_offset = part_;
    transform.output = transform.input;
    transform.spectrum = {true, after(kernels_ > 1 ? spectrum_reals_ / 2 : 0,
                                      runtime::row_major(b_.spectrum_shape()))};
    plan_.emplace(transform, site.device,
                  fft::Options{.threads = shares_blocks ? site.threads : 1});
    thread_bytes_ =
        round_up(per_chunk_ * (pitch_ + (kernels_ > 1 ? spectrum_reals_ : 0)) * sizeof(T), 256);
    workspace_.emplace(site.device, threads_ * thread_bytes_);
  }

  void unravel(int64_t number, const Sizes& counts, Corner& position) const {
    for (size_t d = rank_; d-- > 0; number /= counts[d]) position[d] = number % counts[d];
  }

  // The part of an array that falls in the block whose point 0 lies at `corner`. Of a result, only
  // the points that a block gives.
  Box box_at(const Factor& array, const Corner& corner, const Sizes& strides,
             bool is_result = false) const {
    const int parts = array.samples.is_complex ? 2 : 1;
    Box box;
    box.outside = array.offset * parts;
    for (size_t d = 0; d < rank_; ++d) {
      const Cut& cut = b_.cuts[d];
      const int64_t low = is_result ? cut.skipped : std::max<int64_t>(0, -corner[d]);
      const int64_t high = std::min(is_result ? cut.skipped + cut.step : cut.length,
                                    array.samples.shape[d] - corner[d]);
      box.is_empty = box.is_empty || high <= low;
      box.fills_block = box.fills_block && high - low == cut.length;
      box.outside += (corner[d] + low) * array.samples.strides[d] * parts;
      box.inside += low * strides[d];
      if (cut.length == 1) continue;
      box.sizes[box.rank] = high - low;
      box.outer_strides[box.rank] = array.samples.strides[d] * parts;
      box.inner_strides[box.rank++] = strides[d];
    }
    return box;
  }

  static void gather(T* block, const Box& box, const Factor& array, DevicePointer memory) {
    const int parts = array.samples.is_complex ? 2 : 1;
    const T sign = array.conjugates ? -1 : 1;
    const Element element = array.samples.element;
    box.each_run([&](int64_t from, int64_t to, int64_t count, int64_t from_step, int64_t to_step) {
      if (element == Element::native)
        return copy_run(block + to, to_step, host_address<T>(memory) + from, from_step, count,
                        parts, sign);
      for (int64_t i = 0; i < count; ++i) {
        for (int part = 0; part < parts; ++part) {
          const int64_t place = (from + i * from_step + part) * element_bytes(element, {});
          block[to + i * to_step + part] =
              (part == 1 ? sign : 1) * decode(element, host_address(memory) + place);
        }
      }
    });
  }

  // Calls visit(memory, corner) for the one or two blocks of a transform.
  template <class Visit>
  void each_block(int64_t transform, T* memory, bool is_result, const Visit& visit) const {
    Corner corner;
    unravel(transform, counts_, corner);
    for (size_t d = 0; d < rank_; ++d) {
      const Cut& cut = b_.cuts[d];
      corner[d] =
          corner[d] * cut.step * (b_.paired == d ? 2 : 1) + (is_result ? -cut.skipped : cut.first);
    }
    visit(memory, corner);
    if (!b_.paired) return;
    corner[*b_.paired] += b_.cuts[*b_.paired].step;
    visit(memory + part_, corner);
  }

  int64_t kernel_of(int64_t transform) const {
    Corner position;
    unravel(transform, counts_, position);
    int64_t kernel = 0;
    for (size_t d = 0; d < rank_; ++d)
      kernel = kernel * kernel_counts_[d] + position[d] % kernel_counts_[d];
    return kernel;
  }

  void filter_chunk(int64_t first, DevicePointer signal, DevicePointer spectra,
                    DevicePointer result, DevicePointer memory) const {
    T* const blocks = host_address<T>(memory);
    T* const own_spectra = blocks + per_chunk_ * pitch_;
    const int64_t count = std::min(per_chunk_, transforms_ - first);
    const bool is_widened = !b_.signal.samples.is_complex && !b_.paired && !b_.halved;
    std::fill(blocks + count * pitch_, own_spectra, 0);
    for (int64_t i = 0; i < count; ++i) {
      each_block(first + i, blocks + i * pitch_, false, [&](T* block, const Corner& corner) {
        const Box box = box_at(b_.signal, corner, block_strides_);
        if (is_widened || !box.fills_block) std::fill_n(block, b_.paired ? part_ : pitch_, 0);
        gather(block, box, b_.signal, signal);
      });
    }
    for (int64_t i = 0; kernels_ > 1 && i < per_chunk_; ++i)
      std::copy_n(host_address<T>(spectra) + kernel_of(first + i) * spectrum_reals_,
                  spectrum_reals_, own_spectra + i * spectrum_reals_);
    plan_->execute(memory, memory, {},
                   {.spectrum = kernels_ > 1 ? DevicePointer(own_spectra) : spectra});
    for (int64_t i = 0; i < count; ++i) {
      each_block(first + i, blocks + i * pitch_, true, [&](const T* block, const Corner& corner) {
        box_at(result_, corner, block_strides_, true)
            .each_run(
                [&](int64_t to, int64_t from, int64_t points, int64_t to_step, int64_t from_step) {
                  copy_run(host_address<T>(result) + to, to_step, block + from, from_step, points,
                           b_.is_complex() ? 2 : 1);
                });
      });
    }
  }

  Blocking b_;
  Factor result_{{b_.result_shape, b_.is_complex(), b_.result_strides}};
  size_t rank_;
  Sizes kernel_counts_, lengths_, counts_, kernel_strides_, block_strides_;
  int64_t transforms_, kernels_, points_, spectrum_reals_;
  int64_t pitch_, part_;  // From one transform to the next, and between the blocks of a pair.
  int64_t per_chunk_ = 1, thread_bytes_ = 0;
  int threads_ = 1;
  std::optional<fft::Plan> kernel_plan_, plan_;
  mutable std::optional<runtime::Workspace> workspace_;
};

}  // namespace

std::unique_ptr<Filter> staged_filter(const Blocking& blocking, const runtime::Site& site) {
  if (blocking.precision == Precision::float32)
    return std::make_unique<StagedFilter<float>>(blocking, site);
  return std::make_unique<StagedFilter<double>>(blocking, site);
}

}  // namespace undula::signal
