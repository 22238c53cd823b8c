#include "support/threads_as_ranks.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <optional>
#include <utility>

#include "core/error.hpp"

namespace undula::test {
namespace {

struct Board {
  std::mutex mutex;
  std::condition_variable changed;
  std::map<std::array<int, 2>, std::deque<Ranks::Message>> sent;  // By sender and receiver.
  std::map<int64_t, std::map<int, std::vector<double>>> reductions;
  std::optional<Error> failure;
};

class ThreadRank final : public Ranks {
 public:
  ThreadRank(Board& board, int own, int count) : board_(board) {
    rank = local_rank = own;
    size = local_size = count;
  }

  void post(std::span<const Message> sends, std::span<const Message> receives) override {
    const std::lock_guard lock(board_.mutex);
    for (const Message& message : sends) board_.sent[{rank, message.peer}].push_back(message);
    receives_.append_range(receives);
    board_.changed.notify_all();
  }

  void wait() override {
    std::unique_lock lock(board_.mutex);
    for (const Message& to : std::exchange(receives_, {})) {
      auto& queue = board_.sent[{to.peer, rank}];
      until(lock, [&] { return !queue.empty(); });
      const auto bytes = [](const Message& m) { return m.bytes * m.counts[0] * m.counts[1]; };
      ensure(bytes(queue.front()) == bytes(to), "a message is as long as its receiver expects");
      alone()->post({&queue.front(), 1}, {&to, 1});
      queue.pop_front();
      board_.changed.notify_all();
    }
    for (int peer = 0; peer < size; ++peer)
      until(lock, [&] { return board_.sent[{rank, peer}].empty(); });
  }

  void reduce(std::span<double> numbers, Reduction how) override {
    std::unique_lock lock(board_.mutex);
    auto& all = board_.reductions[reductions_++];
    all[rank].assign(numbers.begin(), numbers.end());
    board_.changed.notify_all();
    until(lock, [&] { return std::ssize(all) == size; });
    for (const auto& [peer, theirs] : all) {
      ensure(theirs.size() == numbers.size(), "all ranks reduce as many numbers");
      for (size_t i = 0; i < numbers.size(); ++i) {
        double& own = numbers[i];
        own = peer == 0                 ? theirs[i]
              : how == Reduction::sum   ? own + theirs[i]
              : how == Reduction::least ? std::min(own, theirs[i])
                                        : std::max(own, theirs[i]);
      }
    }
  }

  void announce(const Error& failure) noexcept override {
    const std::lock_guard lock(board_.mutex);
    if (!board_.failure) board_.failure = failure;
    board_.changed.notify_all();
  }

 private:
  void until(std::unique_lock<std::mutex>& lock, const std::function<bool()>& is_ready) {
    const bool in_time = board_.changed.wait_for(lock, std::chrono::seconds(120),
                                                 [&] { return board_.failure || is_ready(); });
    ensure(in_time, "no rank waits for ever");
    if (board_.failure) throw Error(*board_.failure);
  }

  Board& board_;
  std::vector<Message> receives_;
  int64_t reductions_ = 0;
};

}  // namespace

void on_ranks(int count, const std::function<void(const std::shared_ptr<Ranks>&)>& work) {
  Board board;
  std::vector<std::future<void>> ranks(count);
  for (int rank = 0; rank < count; ++rank)
    ranks[rank] = std::async(std::launch::async,
                             [&, rank] { work(std::make_shared<ThreadRank>(board, rank, count)); });
  for (auto& rank : ranks) rank.get();
}

}  // namespace undula::test
