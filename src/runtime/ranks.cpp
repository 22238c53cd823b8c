#include <algorithm>
#include <cstring>
#include <thread>
#include <undula/ranks.hpp>

#include "runtime/cpu/threads.hpp"

namespace undula {
namespace {

std::byte* run_of(const Ranks::Message& message, std::int64_t number) {
  return message.start + number % message.counts[0] * message.strides[0] +
         number / message.counts[0] * message.strides[1];
}

class Alone final : public Ranks {
 public:
  void post(std::span<const Message> sends, std::span<const Message> receives) override {
    for (size_t i = 0; i < sends.size(); ++i) copy(sends[i], receives[i]);
  }
  void wait() override {}
  void reduce(std::span<double> /*numbers*/, Reduction /*how*/) override {}

 private:
  static void copy(const Message& from, const Message& to) {
    for (std::int64_t done = 0; done < from.bytes * from.counts[0] * from.counts[1];) {
      const std::int64_t bytes =
          std::min(from.bytes - done % from.bytes, to.bytes - done % to.bytes);
      std::memcpy(run_of(to, done / to.bytes) + done % to.bytes,
                  run_of(from, done / from.bytes) + done % from.bytes, bytes);
      done += bytes;
    }
  }
};

}  // namespace

std::shared_ptr<Ranks> Ranks::alone() { return std::make_shared<Alone>(); }

bool Ranks::agree(std::uint64_t own) {
  const auto high = static_cast<double>(own >> 32);
  const auto low = static_cast<double>(own & 0xffffffff);
  std::array ends{high, -high, low, -low};
  reduce(ends, Reduction::most);
  return ends[0] == -ends[1] && ends[2] == -ends[3];
}

std::vector<std::int64_t> Ranks::listed(std::int64_t own) {
  std::vector<double> numbers(size);
  numbers[rank] = static_cast<double>(own);
  reduce(numbers, Reduction::sum);
  return {numbers.begin(), numbers.end()};
}

std::vector<std::vector<double>> Ranks::gathered(std::vector<double> own) {
  const std::vector<std::int64_t> counts = listed(std::ssize(own));
  const auto message = [](int peer, std::vector<double>& numbers) {
    return Message{peer, reinterpret_cast<std::byte*>(numbers.data()), 8 * std::ssize(numbers)};
  };
  std::vector<std::vector<double>> all;
  if (rank > 0) {
    post(std::array{message(0, own)}, {});
  } else {
    all.push_back(std::move(own));
    for (int peer = 1; peer < size; ++peer)
      post({}, std::array{message(peer, all.emplace_back(counts[peer]))});
  }
  wait();
  return all;
}

void Ranks::together(const std::function<void()>& work) {
  try {
    work();
    any(false);
  } catch (const Error& error) {
    announce(error);
    throw;
  } catch (const std::bad_alloc&) {
    announce({ErrorKind::out_of_memory, "out of memory on the host"});
    throw;
  } catch (...) {
    announce({ErrorKind::internal, "the work was broken off"});
    throw;
  }
}

Device Ranks::own_device(std::string_view id) const {
  const char* const preferred = std::getenv("UNDULA_DEVICE");
  if (id == "auto" && preferred != nullptr && *preferred != '\0') id = preferred;
  if (local_size == 1 || (id != "auto" && id != "cuda" && id != "opencl")) return Device(id);
  std::vector<DeviceInfo> gpus = devices();
  std::erase_if(gpus, [&](const DeviceInfo& info) {
    return !info.is_gpu || (id != "auto" && !info.id.starts_with(id));
  });
  if (gpus.empty()) return Device(id);
  std::erase_if(gpus, [backend = gpus[0].backend](const DeviceInfo& info) {
    return info.backend != backend;
  });
  return Device(gpus[local_rank % gpus.size()].id);
}

int Ranks::own_threads(int wanted) const {
  const int share = std::max(1, static_cast<int>(std::thread::hardware_concurrency()) / local_size);
  return wanted > 0        ? wanted
         : local_size == 1 ? runtime::default_threads()
                           : std::min(share, runtime::default_threads());
}

}  // namespace undula
