// libundula_mpi.so: all that knows of MPI.
#include <algorithm>
#include <cstdio>
#include <limits>
#include <tuple>
#include <undula/mpi.hpp>
#include <utility>

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace undula {
namespace {

constexpr int kData = 0;
constexpr int kFailure = 1;
constexpr double kSecondsToAnnounce = 2;

using Notice = std::array<char, 1000>;  // An ErrorKind, then the message.

void check(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw Error(ErrorKind::io, std::string("MPI failed: ") + text.data());
}

int count_of(std::int64_t number) {
  if (number > std::numeric_limits<int>::max())
    throw Error(ErrorKind::invalid_input, "a message is larger than 8 GiB; use more ranks");
  return static_cast<int>(number);
}

class MpiRanks final : public Ranks {
 public:
  MpiRanks(MPI_Comm communicator, bool ends_mpi) : ends_mpi_(ends_mpi) {
    check(MPI_Comm_dup(communicator, &all_));
    check(MPI_Comm_set_errhandler(all_, MPI_ERRORS_RETURN));
    MPI_Comm_rank(all_, &rank);
    MPI_Comm_size(all_, &size);
    MPI_Comm host{};
    check(MPI_Comm_split_type(all_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host));
    MPI_Comm_rank(host, &local_rank);
    MPI_Comm_size(host, &local_size);
    MPI_Comm_free(&host);
    check(MPI_Irecv(notice_.data(), static_cast<int>(notice_.size()), MPI_CHAR, MPI_ANY_SOURCE,
                    kFailure, all_, &requests_.emplace_back()));
  }

  // After a failure a collective may be open, and the communicator cannot be freed.
  ~MpiRanks() override {
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (has_ended != 0) return;
    cancel();
    if (!failure_) MPI_Comm_free(&all_);
    if (ends_mpi_) MPI_Finalize();
  }
  MpiRanks(const MpiRanks&) = delete;
  MpiRanks& operator=(const MpiRanks&) = delete;

  void post(std::span<const Message> sends, std::span<const Message> receives) override {
    if (failure_) throw Error(*failure_);
    for (const Message& message : receives) start(message, MPI_Irecv);
    for (const Message& message : sends) start(message, MPI_Isend);
    progress(MPI_Testsome);
  }

  void wait() override {
    while (requests_.size() > 1) progress(MPI_Waitsome);
  }

  // A collective cannot be called off. So the ranks first meet in one that holds no memory, where
  // they can still hear of a failure.
  void reduce(std::span<double> numbers, Reduction how) override {
    if (failure_) throw Error(*failure_);
    MPI_Request meeting{};
    check(MPI_Ibarrier(all_, &meeting));
    std::array both{requests_[0], meeting};
    int which = 0;
    check(MPI_Waitany(2, both.data(), &which, MPI_STATUS_IGNORE));
    requests_[0] = both[0];
    if (which == 0) hear();
    check(MPI_Allreduce(MPI_IN_PLACE, numbers.data(), count_of(std::ssize(numbers)), MPI_DOUBLE,
                        how == Reduction::sum     ? MPI_SUM
                        : how == Reduction::least ? MPI_MIN
                                                  : MPI_MAX,
                        all_));
  }

  bool reaches(const DeviceInfo& device) const override {
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
    if (device.backend == Backend::cuda) return MPIX_Query_cuda_support() == 1;
#endif
    return Ranks::reaches(device);
  }

  void announce(const Error& failure) noexcept override {
    if (failure_) return;
    failure_ = failure;
    cancel();
    auto notice = std::make_unique<Notice>(Notice{static_cast<char>(failure.kind())});
    const std::string origin =
        failure.kind() == ErrorKind::invalid_input ? "" : "rank " + std::to_string(rank) + ": ";
    std::snprintf(&(*notice)[1], notice->size() - 1, "%s%s", origin.c_str(), failure.what());
    std::vector<MPI_Request> sends(size, MPI_REQUEST_NULL);
    for (int peer = 0; peer < size; ++peer) {
      if (peer != rank)
        MPI_Isend(notice->data(), sizeof(Notice), MPI_CHAR, peer, kFailure, all_, &sends[peer]);
    }
    // A rank that has failed too may never take it, and MPI then needs the text for good.
    int are_sent = 0;
    for (const double end = MPI_Wtime() + kSecondsToAnnounce; are_sent == 0 && MPI_Wtime() < end;)
      MPI_Testall(size, sends.data(), &are_sent, MPI_STATUSES_IGNORE);
    for (MPI_Request& send : sends) {
      if (send != MPI_REQUEST_NULL) MPI_Request_free(&send);
    }
    if (are_sent == 0) std::ignore = notice.release();
  }

  [[noreturn]] void abort(int status) noexcept override {
    MPI_Abort(all_, status);
    std::_Exit(status);
  }

 private:
  template <class Start>
  void start(const Message& message, Start begin) {
    MPI_Datatype type = MPI_UINT32_T;
    int count = count_of(message.bytes / 4);
    for (const int level : {0, 1}) {
      if (message.counts.at(level) == 1) continue;
      MPI_Datatype inner = type;
      check(MPI_Type_create_hvector(count_of(message.counts.at(level)), std::exchange(count, 1),
                                    message.strides.at(level), inner, &type));
      if (inner != MPI_UINT32_T) MPI_Type_free(&inner);
    }
    if (type != MPI_UINT32_T) check(MPI_Type_commit(&type));
    check(begin(message.start, count, type, message.peer, kData, all_, &requests_.emplace_back()));
    if (type != MPI_UINT32_T) MPI_Type_free(&type);
  }

  template <class Some>
  void progress(Some some) {
    std::vector<int> done(requests_.size());
    int count = 0;
    check(some(static_cast<int>(requests_.size()), requests_.data(), &count, done.data(),
               MPI_STATUSES_IGNORE));
    if (requests_[0] == MPI_REQUEST_NULL) hear();
    std::erase(requests_, MPI_REQUEST_NULL);
  }

  [[noreturn]] void hear() {
    failure_.emplace(static_cast<ErrorKind>(notice_[0]), &notice_[1]);
    cancel();
    throw Error(*failure_);
  }

  void cancel() {
    for (MPI_Request& request : requests_) {
      if (request == MPI_REQUEST_NULL) continue;
      MPI_Cancel(&request);
      MPI_Request_free(&request);
    }
    requests_.clear();
  }

  bool ends_mpi_;
  MPI_Comm all_{};
  Notice notice_{};
  std::vector<MPI_Request> requests_;  // The first is for a notice.
  std::optional<Error> failure_;
};

}  // namespace

std::shared_ptr<Ranks> mpi_ranks(MPI_Comm communicator) {
  return std::make_shared<MpiRanks>(communicator, false);
}

}  // namespace undula

// For programs that open this at run time. With no Fortran handle, it starts MPI and takes all
// ranks.
extern "C" UNDULA_API void undula_mpi_open(const int* handle,
                                           std::shared_ptr<undula::Ranks>* ranks) {
  int level = 0;
  if (handle == nullptr)
    undula::check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level));
  *ranks = std::make_shared<undula::MpiRanks>(
      handle != nullptr ? MPI_Comm_f2c(*handle) : MPI_COMM_WORLD, handle == nullptr);
}
