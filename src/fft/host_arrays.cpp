#include "fft/host_arrays.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "core/error.hpp"
#include "core/jobs.hpp"

namespace undula::fft {
namespace {

constexpr int64_t kChunkBytes = 4 << 20;
constexpr int64_t kMostLanes = 6;

Pointers pointers_into(const Statement& statement, const HostArrays& arrays) {
  Pointers pointers;
  for (size_t i = 0; i < kArrays; ++i)
    pointers[i] = DevicePointer(arrays[i].data(), -statement.arrays[i].low);
  return pointers;
}

int64_t chunk_bytes(const DeviceInfo& device) {
  return std::min(kChunkBytes, device.memory_bytes / 64);
}

int64_t widest_stride(const Statement& statement) {
  return std::max(statement.arrays[kInput].first_stride, statement.arrays[kOutput].first_stride);
}

Transform with_batch(Transform transform, int64_t batch) {
  for (auto* shape : {&transform.shape, &transform.input.shape, &transform.output.shape}) {
    if (!shape->empty()) shape->front() = batch;
  }
  return transform;
}

}  // namespace

HostArrays checked_host_arrays(const Statement& statement,
                               const std::array<HostInput, kArrays>& given) {
  HostArrays arrays;
  for (size_t i = 0; i < kArrays; ++i) {
    const Footprint& array = statement.arrays[i];
    const auto bytes = given[i].bytes;
    arrays[i] = {const_cast<std::byte*>(bytes.data()),
                 std::min<size_t>(bytes.size(), array.bytes())};
    if (array.name == nullptr) continue;
    require(given[i].real_bytes == 0 || given[i].real_bytes == array.unit,
            "the {} has numbers of {} bits but the plan is for {}", array.name,
            8 * given[i].real_bytes, 8 * array.unit);
    require(std::ssize(bytes) >= array.bytes(), "the {} has {} bytes but the plan needs {}",
            array.name, bytes.size(), array.bytes());
  }
  check_arrays(statement, pointers_into(statement, arrays), Backend::cpu);
  return arrays;
}

void run_whole(const Statement& statement, const Device& device, const HostArrays& arrays,
               const std::function<void(const Pointers&)>& run) {
  if (device.info().backend == Backend::cpu) return run(pointers_into(statement, arrays));
  const bool in_place = statement.problem.in_place;
  // In place, the longer of the two arrays holds both.
  const auto output =
      in_place && arrays[kInput].size() > arrays[kOutput].size() ? arrays[kInput] : arrays[kOutput];
  const auto lies_apart = [&](std::span<std::byte> other) {
    return std::less_equal()(other.data() + other.size(), output.data()) ||
           std::less_equal()(output.data() + output.size(), other.data());
  };
  Pointers pointers;
  std::vector<std::shared_ptr<void>> adopted;
  std::vector<Buffer> copies;
  bool output_is_a_copy = false;
  for (size_t i = 0; i < kArrays; ++i) {
    const Footprint& array = statement.arrays[i];
    if (array.name == nullptr || (in_place && i == kInput)) continue;
    const auto memory = i == kOutput ? output : arrays[i];
    // OpenCL leaves buffers over overlapping memory undefined, and kernels take a buffer's start
    // to be aligned.
    const bool may_adopt = device.info().shares_host_memory &&
                           (i == kOutput || lies_apart(memory)) &&
                           reinterpret_cast<std::uintptr_t>(memory.data()) % 16 == 0;
    if (auto shared = may_adopt ? device.driver().adopt(memory, i == kOutput) : nullptr) {
      pointers[i] = DevicePointer(adopted.emplace_back(std::move(shared)).get(), -array.low);
      continue;
    }
    const Buffer& copy = copies.emplace_back(device, std::ssize(memory));
    // What lies in the gaps of an output must come back as it was.
    if (i != kOutput || in_place || array.has_gaps) copy.upload(memory);
    pointers[i] = copy.pointer() + -array.low;
    output_is_a_copy = i == kOutput;
  }
  if (in_place) pointers[kInput] = pointers[kOutput];
  run(pointers);
  output_is_a_copy ? copies.back().download(output) : synchronize(device);
}

bool Pipeline::suits(const Transform& transform, const Statement& statement,
                     const DeviceInfo& device) {
  if (device.backend == Backend::cpu || device.shares_host_memory || !transform.axes ||
      transform.shape.empty())
    return false;
  const int rank = static_cast<int>(transform.shape.size());
  const auto is_first = [rank](int axis) { return axis == 0 || axis == -rank; };
  const int64_t batch = transform.shape[0];
  if (std::any_of(transform.axes->begin(), transform.axes->end(), is_first) || batch < 2)
    return false;
  for (size_t i = 0; i < kArrays; ++i) {
    const Footprint& array = statement.arrays[i];
    const bool is_shared = i < kInput && array.first_stride == 0;
    if (!is_shared && array.bytes() > batch * array.first_stride) return false;
  }
  return batch * widest_stride(statement) >= 2 * chunk_bytes(device);
}

Pipeline::Pipeline(const Transform& transform, const Statement& statement, const Device& device,
                   Options options)
    : device_(device),
      batch_(transform.shape[0]),
      chunk_size_(std::max<int64_t>(1, chunk_bytes(device.info()) / widest_stride(statement))) {
  options.callers_workspace = true;
  const auto plan = [&](std::optional<DevicePlan>& into, int64_t size) {
    into.emplace(state(with_batch(transform, size), device.info(), options.threads), device,
                 options);
  };
  plan(full_, chunk_size_);
  if (batch_ % chunk_size_ != 0) plan(last_, batch_ % chunk_size_);
  const auto& arrays = full_->statement().arrays;
  const int64_t workspace =
      std::max(full_->solution().workspace_bytes, last_ ? last_->solution().workspace_bytes : 0);
  int64_t largest = 0;
  int64_t total = workspace;
  for (const Footprint& array : arrays) {
    largest = std::max(largest, array.bytes());
    total += array.bytes();
  }
  const int64_t count =
      std::clamp<int64_t>(std::min({device.info().memory_bytes / 4 / total, batch_ / chunk_size_,
                                    int64_t{available_cores()}}),
                          1, kMostLanes);
  for (int64_t i = 0; i < count; ++i) {
    Lane lane{Stream(device),
              device.driver().allocate_pinned(std::min(largest, kChunkBytes)),
              {},
              Buffer(device, workspace)};
    for (size_t a = 0; a < kArrays; ++a) {
      lane.arrays.emplace_back(device, !transform.in_place ? arrays[a].bytes()
                                       : a == kInput       ? 0
                                                           : largest);
    }
    lanes_.push_back(std::move(lane));
  }
}

void Pipeline::run(const HostArrays& arrays) {
  const std::lock_guard lock(mutex_);
  std::atomic<int64_t> next = 0;
  run_jobs(lanes_.size(), [&](size_t i) {
    for (int64_t chunk = next++; chunk * chunk_size_ < batch_; chunk = next++)
      run_chunk(lanes_[i], chunk, arrays);
  });
}

void Pipeline::run_chunk(const Lane& lane, int64_t chunk, const HostArrays& arrays) const {
  const DevicePlan& plan = (chunk + 1) * chunk_size_ <= batch_ ? *full_ : *last_;
  const auto& footprints = plan.statement().arrays;
  const bool in_place = plan.statement().problem.in_place;
  runtime::Driver& driver = device_.driver();
  void* const stream = lane.stream.native();
  const auto copy = [&](size_t i, const Buffer& buffer, bool to_device) {
    std::byte* const host =
        arrays[i].data() + chunk * chunk_size_ * full_->statement().arrays[i].first_stride;
    for (int64_t done = 0; done < footprints[i].bytes(); done += kChunkBytes) {
      const std::span piece(lane.pinned.get(), std::min(kChunkBytes, footprints[i].bytes() - done));
      if (to_device) {
        std::memcpy(piece.data(), host + done, piece.size());
        driver.upload(buffer.pointer() + done, piece, stream);
      } else {
        driver.download(piece, buffer.pointer() + done, stream);
        std::memcpy(host + done, piece.data(), piece.size());
      }
    }
  };
  Pointers pointers;
  for (size_t i = 0; i < kArrays; ++i) {
    if (footprints[i].name == nullptr) continue;
    const Buffer& buffer = lane.arrays[in_place && i == kInput ? kOutput : i];
    if (i != kOutput || (footprints[i].has_gaps && !in_place)) copy(i, buffer, true);
    pointers[i] = buffer.pointer() + -footprints[i].low;
  }
  plan.execute(pointers, stream, lane.workspace.pointer());
  copy(kOutput, lane.arrays[kOutput], false);
}

}  // namespace undula::fft
