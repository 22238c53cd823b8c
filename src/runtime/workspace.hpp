#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "runtime/driver.hpp"

namespace undula::runtime {

// Scratch memory that many threads and streams can ask for at once. On a GPU they take turns on the
// device. On the CPU each gets its own.
class Workspace {
 public:
  Workspace(const Device& device, std::int64_t bytes)
      : device_(device), bytes_(bytes), idle_{Buffer(device, bytes)} {
    if (bytes > 0 && device.info().backend != Backend::cpu) {
      turnstile_ = device.driver().create_turnstile();
    }
  }

  // Calls work(memory), which enqueues on `stream`.
  template <class Work>
  void use(void* stream, const Work& work) {
    if (bytes_ == 0) return work(DevicePointer());
    std::unique_lock lock(mutex_);
    if (turnstile_) {
      turnstile_->acquire(stream);
      work(idle_.front().pointer());
      return turnstile_->release(stream);
    }
    if (idle_.empty()) idle_.emplace_back(device_, bytes_);
    Buffer mine = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    work(mine.pointer());
    lock.lock();
    idle_.push_back(std::move(mine));
  }

 private:
  Device device_;
  std::int64_t bytes_;
  std::mutex mutex_;
  std::vector<Buffer> idle_;
  std::unique_ptr<Turnstile> turnstile_;
};

}  // namespace undula::runtime
